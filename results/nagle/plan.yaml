---
server:
- "blocking"
client:
- "blocking"
connections:
- "1"
server-buffer:
- "64k"
nodelay:
- "off"
- "on"
versus: "nodelay"
duration: "300ms"
slice: "auto"
rounds: "5"
warmup: "600ms"
seed: "512613849"
sweeps:
- name: "patterns-of-one-request"
  buffer:
  - "64"
  workload:
  - "stream"
  - "ack"
- name: "patterns-of-two-requests"
  buffer:
  - "128"
  workload:
  - "write-write-read"
  - "ack"
- name: "clients"
  client:
  - "blocking"
  - "blocking-channel"
  - "virtual"
  - "nio"
  - "async"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
  buffer:
  - "128"
  workload:
  - "write-write-read"
  rounds: "1"
