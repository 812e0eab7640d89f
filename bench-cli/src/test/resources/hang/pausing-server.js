// Writes 32 MiB to its one client, pauses for 8 s, and then reads to the end.
const server = require("node:net").createServer({ pauseOnConnect: true }, (socket) => {
  socket.write(Buffer.alloc(32 << 20));
  socket.on("error", () => {});
  setTimeout(() => socket.resume(), 8000);
  server.close();
});
server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
