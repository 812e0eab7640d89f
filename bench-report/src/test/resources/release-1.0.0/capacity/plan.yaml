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
service-wait:
- "2ms"
duration: "300ms"
slice: "auto"
rounds: "2"
slo: "p99=100ms"
warmup: "0"
stall-timeout: "10s"
seed: "1"
