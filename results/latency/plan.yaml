---
server:
- "nio"
client:
- "blocking"
connections:
- "1"
buffer:
- "1"
- "10"
- "100"
- "1000"
- "10000"
- "100000"
- "1000000"
server-buffer:
- "64k"
workload:
- "connect"
exchanges:
- "1"
- "2"
duration: "200ms"
slice: "auto"
rounds: "12"
warmup: "2s"
seed: "470257184"
sweeps:
- name: "connect-only"
  buffer:
  - "1"
  exchanges:
  - "0"
- name: "round-trips"
- name: "wire-connect-only"
  buffer:
  - "1"
  exchanges:
  - "0"
  link:
  - "1gbit"
  - "100mbit"
  rtt:
  - "100us"
- name: "wire-round-trips"
  link:
  - "1gbit"
  - "100mbit"
  rtt:
  - "100us"
