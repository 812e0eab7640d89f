---
server:
- "echo"
client:
- "nio"
connections:
- "1"
buffer:
- "64k"
workload:
- "raw"
duration: "50ms"
slice: "auto"
rounds: "1"
warmup: "0"
stall-timeout: "20s"
seed: "1"
program:
- "echo=DB_PASSWORD=Zq7env DB=postgres://u:Zq7url@db socat TCP4-LISTEN:{port},bind={host},fork,reuseaddr\
  \ PIPE"
send: "@request.txt"
expect: "+OK but a longer reply\\r\\n"
