---
server:
- "one"
- "two"
duration: "300ms"
slice: "auto"
rounds: "2"
warmup: "0"
stall-timeout: "10s"
seed: "1"
program:
- "one=python3 -m http.server --protocol HTTP/1.1 --bind {host} --directory www {port}\
  \ 2>/dev/null"
- "two=python3 -m http.server --protocol HTTP/1.1 --bind {host} --directory www {port}\
  \ 2>/dev/null"
header:
- "Accept: application/json"
sweeps:
- name: "http"
  server:
  - "one"
  - "two"
  client:
  - "uring"
  connections:
  - "2"
  buffer:
  - "64k"
  workload:
  - "http"
  request:
  - "GET /item.json"
- name: "pool"
  server:
  - "nio+pool:4"
  - "virtual"
  connections:
  - "8"
  buffer:
  - "64"
  rate:
  - "500"
  service-wait:
  - "2ms"
  service-pool:
  - "3"
  arrivals:
  - "poisson"
