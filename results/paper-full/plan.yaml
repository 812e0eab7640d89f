---
server:
- "blocking"
client:
- "same"
socket-buffer:
- "8k"
nodelay:
- "off"
server-loops:
- "1"
client-loops:
- "per-connection"
cores:
- "1"
duration: "400ms"
slice: "auto"
rounds: "8"
warmup: "1s"
trial-timeout: "3m"
seed: "693183322"
sweeps:
- name: "wire-grid"
  server:
  - "blocking"
  - "nio"
  - "netty"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
  - "16k"
  - "24k"
  - "32k"
  - "48k"
  - "64k"
  - "128k"
  - "256k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  duration: "250ms"
  rounds: "1"
- name: "wire-nio-edge"
  server:
  - "nio"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8704"
  - "8768"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  duration: "250ms"
  rounds: "1"
- name: "wire-mixed"
  server:
  - "blocking"
  - "nio"
  client:
  - "blocking"
  - "nio"
  connections:
  - "4"
  buffer:
  - "8k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  rounds: "1"
- name: "wire-models"
  server:
  - "blocking"
  - "nio"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
- name: "wire-buffers"
  connections:
  - "1"
  - "4"
  buffer:
  - "2k"
  - "32k"
  - "128k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
- name: "wire-unequal"
  connections:
  - "1"
  - "4"
  buffer:
  - "32k"
  server-buffer:
  - "same"
  - "8k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  versus: "server-buffer"
- name: "wire-plateau"
  connections:
  - "16"
  - "32"
  buffer:
  - "16k"
  - "32k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
- name: "wire-nio-large"
  server:
  - "nio"
  connections:
  - "1"
  - "4"
  buffer:
  - "8768"
  - "64k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  rounds: "5"
- name: "grid"
  server:
  - "blocking"
  - "nio"
  - "netty"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
  - "16k"
  - "24k"
  - "32k"
  - "48k"
  - "64k"
  - "128k"
  - "256k"
  duration: "250ms"
  rounds: "1"
- name: "nio-edge"
  server:
  - "nio"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8704"
  - "8768"
  duration: "250ms"
  rounds: "1"
- name: "mixed"
  server:
  - "blocking"
  - "nio"
  client:
  - "blocking"
  - "nio"
  connections:
  - "4"
  buffer:
  - "8k"
  rounds: "1"
- name: "models"
  server:
  - "blocking"
  - "nio"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
- name: "buffers"
  connections:
  - "1"
  - "4"
  buffer:
  - "2k"
  - "32k"
- name: "unequal"
  connections:
  - "1"
  - "4"
  buffer:
  - "32k"
  server-buffer:
  - "8k"
- name: "nio-large"
  server:
  - "nio"
  connections:
  - "1"
  - "4"
  buffer:
  - "8768"
  - "64k"
  rounds: "5"
- name: "blocking"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
  - "16k"
  - "24k"
  - "32k"
  - "48k"
  - "64k"
  - "128k"
  - "256k"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  bytes: "100m"
  rounds: "1"
- name: "nio"
  server:
  - "nio"
  connections:
  - "1"
  - "4"
  - "8"
  - "16"
  - "32"
  - "64"
  buffer:
  - "8k"
  - "8704"
  - "8768"
  socket-buffer:
  - "32k"
  link:
  - "1gbit"
  rtt:
  - "200us"
  bytes: "100m"
  rounds: "1"
