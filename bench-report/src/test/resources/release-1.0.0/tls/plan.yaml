---
server:
- "blocking"
- "nio"
client:
- "nio"
connections:
- "2"
buffer:
- "1k"
tls:
- "jdk"
duration: "100ms"
slice: "25ms"
rounds: "4"
warmup: "0"
stall-timeout: "10s"
seed: "1"
