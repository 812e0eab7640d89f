---
slice: "auto"
seed: "980969816"
sweeps:
- name: "servers"
  server:
  - "blocking"
  - "nio"
  - "netty"
  client:
  - "uring"
  connections:
  - "1"
  - "8"
  - "64"
  buffer:
  - "8k"
  - "64k"
  duration: "450ms"
  rounds: "6"
  warmup: "1s"
- name: "deadlock"
  server:
  - "nio"
  client:
  - "blocking"
  - "nio"
  connections:
  - "1"
  buffer:
  - "256k"
  socket-buffer:
  - "8k"
  versus: "client"
  bytes: "256k"
  rounds: "1"
  warmup: "0"
