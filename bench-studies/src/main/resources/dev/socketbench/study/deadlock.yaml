# Bisects between the two write sizes in "buffer", to find where writes slow down and where they hang.
search: on
server: [blocking, nio, netty]
client: blocking
connections: [1, 16]
duration: 200ms
rounds: 1
trial-timeout: 5s
sweeps:
  - name: small
    socket-buffer: 8k
    buffer: [16k, 256k]
  - name: medium
    socket-buffer: 64k
    buffer: [128k, 2m]
  - name: autotuned
    socket-buffer: auto
    connections: [1, 4]
    buffer: [2m, 32m]
  - name: event-driven
    client: [nio, netty]
    socket-buffer: 8k
    connections: 1
    buffer: [16k, 256k]
