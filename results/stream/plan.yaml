---
server:
- "blocking"
- "nio"
- "netty"
client:
- "same"
slice: "auto"
rounds: "3"
stall-timeout: "10s"
seed: "634121957"
sweeps:
- name: "transfer"
  connections:
  - "1"
  buffer:
  - "100"
  - "1000"
  - "8300"
  - "81921"
  - "819210"
  nodelay:
  - "off"
  workload:
  - "stream"
  bytes: "81921000"
- name: "connects"
  connections:
  - "1"
  - "8"
  buffer:
  - "64"
  workload:
  - "connect"
  duration: "300ms"
  rounds: "2"
- name: "held"
  connections:
  - "1"
  buffer:
  - "64"
  idle:
  - "10000"
  duration: "100ms"
  rounds: "1"
- name: "backlog"
  server:
  - "blocking"
  client:
  - "nio"
  connections:
  - "32"
  buffer:
  - "64"
  workload:
  - "connect"
  backlog:
  - "4096"
  - "5"
  versus: "backlog"
  duration: "100ms"
  rounds: "1"
