# Three servers under a client that hides little, then one write too large for its socket buffers.
sweeps:
  - name: servers
    server: [blocking, nio, netty]
    # A blocking client runs out of CPU before the servers do.
    client: fastest
    connections: [1, 8, 64]
    buffer: [8k, 64k]
    duration: 250ms
  - name: deadlock
    versus: client
    client: [blocking, nio]
    server: nio
    connections: 1
    buffer: 256k
    socket-buffer: 8k
    bytes: 256k
    rounds: 1
