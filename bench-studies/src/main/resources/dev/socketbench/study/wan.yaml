# One TCP stream, one way, over an emulated gigabit link with a long round trip.
# The network is the bottleneck, so a short warm-up is enough.
server: nio
client: blocking
workload: stream
connections: 1
buffer: 64k
link: 1gbit
duration: 2s
warmup: 200ms
rounds: 4
sweeps:
  - name: buffers
    rtt: [2ms, 10ms, 40ms]
    socket-buffer: [64k, 256k, 1m, 4m, auto]
  - name: loss
    rtt: 10ms
    loss: [0.1%, 1%]
    socket-buffer: [256k, auto]
