# Repeats a transfer of 81,921,000 bytes from the Tcler's Wiki. Every write size divides that exactly.
server: [blocking, nio, netty]
client: same
rounds: 3
# A connect that meets a full backlog is retried only after a second or more.
stall-timeout: 10s
sweeps:
  - name: transfer
    workload: stream
    connections: 1
    bytes: 81921000
    buffer: [100, 1000, 8300, 81921, 819210]
    nodelay: off
  - name: connects
    workload: connect
    connections: [1, 8]
    buffer: 64
    duration: 300ms
    rounds: 2
  - name: held
    connections: 1
    idle: 10000
    buffer: 64
    duration: 100ms
    rounds: 1
  - name: backlog
    server: blocking
    client: nio
    workload: connect
    connections: 32
    buffer: 64
    duration: 100ms
    versus: backlog
    backlog: [4096, 5]
    rounds: 1
