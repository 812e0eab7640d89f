---
client:
- "uring"
buffer:
- "256"
duration: "1s"
slice: "auto"
stall-timeout: "10s"
seed: "119466647"
sweeps:
- name: "busy"
  server:
  - "blocking"
  - "blocking-channel"
  - "virtual"
  - "nio"
  - "async"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
  - "uring"
  connections:
  - "1"
  - "64"
  - "1000"
  - "4000"
  - "16000"
  rounds: "1"
- name: "waiting"
  server:
  - "blocking"
  - "blocking-channel"
  - "virtual"
  - "nio"
  - "async"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
  - "uring"
  connections:
  - "64"
  - "1000"
  - "4000"
  - "16000"
  service-wait:
  - "5ms"
  rounds: "1"
- name: "idle"
  server:
  - "blocking"
  - "blocking-channel"
  - "virtual"
  - "nio"
  - "async"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
  - "uring"
  connections:
  - "8"
  idle:
  - "16000"
  rounds: "1"
- name: "paced"
  server:
  - "blocking"
  - "blocking-channel"
  - "virtual"
  - "nio"
  - "async"
  - "netty"
  - "netty-epoll"
  - "netty-uring"
  - "uring"
  connections:
  - "1000"
  rate:
  - "10000"
  duration: "2s"
  rounds: "1"
- name: "busy-repeated"
  server:
  - "blocking"
  - "nio"
  - "virtual"
  connections:
  - "1"
  - "64"
  - "1000"
  - "4000"
- name: "waiting-repeated"
  server:
  - "blocking"
  - "nio"
  - "virtual"
  connections:
  - "64"
  - "1000"
  - "4000"
  service-wait:
  - "5ms"
- name: "idle-repeated"
  server:
  - "blocking"
  - "nio"
  connections:
  - "8"
  idle:
  - "16000"
  rounds: "2"
- name: "paced-repeated"
  server:
  - "blocking"
  - "nio"
  - "virtual"
  connections:
  - "1000"
  rate:
  - "10000"
  duration: "2s"
