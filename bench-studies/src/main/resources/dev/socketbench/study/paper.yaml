# Viktorov and Dichter's experiment, twice. Each half has one round of short trials over the grid,
# and eight rounds of the cells behind the claims and the figures.
#
# The sweeps named wire-... run on an emulation of their network. Two parameters are fitted to their
# Table III, and the report says how: rtt to its one-thread column, and socket-buffer to its deadlocks.
# The others run on loopback with the paper's literal sockets.
socket-buffer: 8192
nodelay: off
server: blocking
client: same
server-loops: 1
client-loops: per-connection
cores: [1, 2, 4]
duration: 400ms
rounds: 8
# The paper's slowest cell took 170 s.
trial-timeout: 3m
sweeps:
  - name: wire-grid
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: [blocking, nio, netty]
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8192, 16384, 24576, 32768, 49152, 65536, 131072, 262144]
    duration: 250ms
    rounds: 1
  - name: wire-nio-edge
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: nio
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8704, 8768]
    duration: 250ms
    rounds: 1
  - name: wire-mixed
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: [blocking, nio]
    client: [blocking, nio]
    connections: 4
    buffer: 8192
    rounds: 1
  - name: wire-models
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: [blocking, nio]
    connections: [1, 4, 8, 16, 32, 64]
    buffer: 8192
  - name: wire-buffers
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    connections: [1, 4]
    buffer: [2048, 32768, 131072]
  - name: wire-unequal
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    versus: server-buffer
    server-buffer: [same, 8192]
    connections: [1, 4]
    buffer: 32768
  - name: wire-plateau
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    connections: [16, 32]
    buffer: [16384, 32768]
  - name: wire-nio-large
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: nio
    connections: [1, 4]
    buffer: [8768, 65536]
    rounds: 5
  - name: grid
    server: [blocking, nio, netty]
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8192, 16384, 24576, 32768, 49152, 65536, 131072, 262144]
    duration: 250ms
    rounds: 1
  - name: nio-edge
    server: nio
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8704, 8768]
    duration: 250ms
    rounds: 1
  - name: mixed
    server: [blocking, nio]
    client: [blocking, nio]
    connections: 4
    buffer: 8192
    rounds: 1
  - name: models
    server: [blocking, nio]
    connections: [1, 4, 8, 16, 32, 64]
    buffer: 8192
  - name: buffers
    connections: [1, 4]
    buffer: [2048, 32768]
  - name: unequal
    connections: [1, 4]
    buffer: 32768
    server-buffer: 8192
  - name: nio-large
    server: nio
    connections: [1, 4]
    buffer: [8768, 65536]
    rounds: 5
