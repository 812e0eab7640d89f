# Our servers beside C's. The command adds cecho's two servers as programs, and --rounds.
client: fastest
cores: 1
connections: 64
buffer: [64, 8k]
duration: 600ms
warmup: 1s
sweeps:
  # Up to five servers can take their turns in a random order.
  - name: event loops
    server: [cecho-epoll, uring, nio, async, virtual]
  - name: netty
    server: [cecho-epoll, netty, netty-epoll, netty-uring]
  - name: threads
    server: [cecho-threads, blocking, blocking-channel]
  # These two are set beside iperf3, which leaves Nagle's algorithm on, and sockperf.
  - name: stream
    server: blocking-channel
    client: same
    workload: stream
    connections: 1
    buffer: 128k
    nodelay: "off"
    rounds: 3
  - name: round trip
    server: blocking
    client: same
    connections: 1
    buffer: 64
    rounds: 3
