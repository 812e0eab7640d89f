---
server:
- "nio"
client:
- "nio"
connections:
- "1"
buffer:
- "128"
server-buffer:
- "64k"
transport:
- "tcp"
- "unix"
workload:
- "ack"
pipeline:
- "1"
- "32"
cores:
- "auto"
- "shared"
versus: "transport"
slice: "auto"
rounds: "7"
warmup: "1s"
seed: "402585250"
