---
server:
- "blocking"
- "virtual"
- "nio"
- "netty"
- "netty-epoll"
- "netty-uring"
client:
- "nio"
connections:
- "32"
buffer:
- "256"
workload:
- "rpc"
service-wait:
- "1ms"
reply:
- "512:19+32k:1"
service-cpu:
- "30us"
tls:
- "jdk"
duration: "300ms"
slice: "30ms"
rounds: "4"
warmup: "1s"
seed: "434259934"
sweeps:
- name: "capacity"
  slo: "p99=20ms"
- name: "replies"
  service-wait:
  - "none"
  service-cpu:
  - "none"
  tls:
  - "off"
- name: "plus TLS"
  service-wait:
  - "none"
  service-cpu:
  - "none"
- name: "plus work"
  service-wait:
  - "none"
- name: "plus waiting"
