---
server:
- "cecho-epoll"
- "cecho-threads"
client:
- "uring"
connections:
- "64"
buffer:
- "64"
- "8k"
cores:
- "1"
duration: "600ms"
slice: "auto"
rounds: "8"
warmup: "1s"
seed: "86947345"
program:
- "cecho-epoll=results/calibrate/cecho epoll {port} 8192 0"
- "cecho-threads=results/calibrate/cecho threads {port} 8192 0"
sweeps:
- name: "event loops"
  server:
  - "cecho-epoll"
  - "uring"
  - "nio"
  - "async"
  - "virtual"
- name: "netty"
  server:
  - "cecho-epoll"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
- name: "threads"
  server:
  - "cecho-threads"
  - "blocking"
  - "blocking-channel"
- name: "stream"
  server:
  - "blocking-channel"
  client:
  - "same"
  connections:
  - "1"
  buffer:
  - "128k"
  nodelay:
  - "off"
  workload:
  - "stream"
  rounds: "3"
- name: "round trip"
  server:
  - "blocking"
  client:
  - "same"
  connections:
  - "1"
  buffer:
  - "64"
  rounds: "3"
