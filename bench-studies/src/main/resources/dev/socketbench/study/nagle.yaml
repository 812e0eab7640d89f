# Four patterns of small requests, with Nagle's algorithm on (nodelay: off) and off.
versus: nodelay
nodelay: [off, on]
server: blocking
client: blocking
connections: 1
server-buffer: 64k
duration: 300ms
rounds: 5
sweeps:
  - name: patterns-of-one-request
    workload: [stream, ack]
    buffer: 64
  - name: patterns-of-two-requests
    workload: [write-write-read, ack]
    buffer: 128
  - name: clients
    client: all
    workload: write-write-read
    buffer: 128
    rounds: 1
