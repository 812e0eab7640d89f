---
server:
- "platform-threads"
- "virtual-threads"
slice: "auto"
seed: "893753929"
program:
- "platform-threads=java -jar target/shop.jar {host} {port} platform"
- "virtual-threads=java -jar target/shop.jar {host} {port} virtual"
sweeps:
- name: "computing"
  client:
  - "uring"
  connections:
  - "64"
  buffer:
  - "64k"
  workload:
  - "http"
  request:
  - "GET /items"
  duration: "2s"
- name: "waiting"
  client:
  - "uring"
  connections:
  - "500"
  buffer:
  - "64k"
  workload:
  - "http"
  request:
  - "GET /stock"
  duration: "2s"
