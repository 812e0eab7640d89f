---
server:
- "nio+pool:50"
- "nio+virtual"
- "nio"
client:
- "uring"
buffer:
- "256"
workload:
- "rpc"
reply:
- "512"
server-java:
- "jdk21"
- "jdk25"
duration: "400ms"
slice: "auto"
rounds: "4"
warmup: "1s"
seed: "788992421"
sweeps:
- name: "database pool"
  connections:
  - "200"
  service-wait:
  - "5ms"
  service-pool:
  - "20"
  arrivals:
  - "poisson"
  slo: "p99=25ms"
- name: "slow service"
  connections:
  - "25"
  - "50"
  - "100"
  - "400"
  service-wait:
  - "20ms"
- name: "computing"
  connections:
  - "8"
  service-cpu:
  - "500us"
  duration: "1s"
- name: "synchronized"
  server:
  - "nio"
  - "nio+virtual"
  connections:
  - "64"
  work:
  - "dev.socketbench.study.threads.SynchronizedSleep"
- name: "ThreadLocal"
  server:
  - "nio+pool:50"
  - "nio+virtual"
  connections:
  - "32"
  work:
  - "none"
  - "dev.socketbench.study.threads.ThreadLocalBuffer"
  versus: "work"
