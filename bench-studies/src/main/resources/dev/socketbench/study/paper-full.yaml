  # With --full: the cells of the paper's tables once more, at its real size.
  - name: blocking
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8192, 16384, 24576, 32768, 49152, 65536, 131072, 262144]
    bytes: 100m
    rounds: 1
  - name: nio
    link: 1gbit
    rtt: 200us
    socket-buffer: 32k
    server: nio
    connections: [1, 4, 8, 16, 32, 64]
    buffer: [8192, 8704, 8768]
    bytes: 100m
    rounds: 1
