---
server:
- "blocking"
- "nio"
- "netty"
client:
- "blocking"
connections:
- "1"
- "16"
duration: "200ms"
slice: "auto"
rounds: "1"
search: "on"
warmup: "500ms"
trial-timeout: "5s"
seed: "343115753"
sweeps:
- name: "small"
  buffer:
  - "16k"
  - "256k"
  socket-buffer:
  - "8k"
- name: "medium"
  buffer:
  - "128k"
  - "2m"
  socket-buffer:
  - "64k"
- name: "autotuned"
  connections:
  - "1"
  - "4"
  buffer:
  - "2m"
  - "32m"
  socket-buffer:
  - "auto"
- name: "event-driven"
  client:
  - "nio"
  - "netty"
  connections:
  - "1"
  buffer:
  - "16k"
  - "256k"
  socket-buffer:
  - "8k"
