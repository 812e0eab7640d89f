---
server:
- "nio"
- "socat"
client:
- "nio"
connections:
- "2"
buffer:
- "1k"
link:
- "100mbit"
rtt:
- "2ms"
duration: "100ms"
slice: "25ms"
rounds: "2"
warmup: "0"
stall-timeout: "10s"
seed: "1"
program:
- "socat=socat TCP4-LISTEN:{port},bind={host},fork,reuseaddr,nodelay PIPE"
