---
server:
- "nio"
client:
- "blocking"
connections:
- "1"
buffer:
- "64k"
workload:
- "stream"
link:
- "1gbit"
duration: "2s"
slice: "auto"
rounds: "4"
warmup: "200ms"
seed: "626815074"
sweeps:
- name: "buffers"
  socket-buffer:
  - "64k"
  - "256k"
  - "1m"
  - "4m"
  - "auto"
  rtt:
  - "2ms"
  - "10ms"
  - "40ms"
- name: "loss"
  socket-buffer:
  - "256k"
  - "auto"
  rtt:
  - "10ms"
  loss:
  - "0.1%"
  - "1%"
