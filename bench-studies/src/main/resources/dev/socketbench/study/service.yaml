# An RPC service. To measure your own, save this as a file, edit it and give it to "socketbench run".
server: [blocking, virtual, nio, netty, netty-epoll, netty-uring]  # The first is the baseline.
client: nio               # The cheapest client with TLS. Without TLS, use fastest.
workload: rpc
connections: 32           # Each has one request in flight. "pipeline" allows more.
buffer: 256               # The size of a request.
reply: 512:19+32k:1       # Reply sizes and their weights: 1 reply in 20 is large.
tls: jdk                  # Or off, or openssl for Netty with BoringSSL.
service-cpu: 30us         # CPU work per request.
service-wait: 1ms         # A call to a database, which takes time and no CPU.
duration: 300ms           # Per rate tried. Allow for several hundred requests.
slice: 30ms
rounds: 4
sweeps:
  # Capacity: the highest request rate at which 99% of the requests take 20 ms or less.
  - name: capacity
    slo: p99=20ms
  # These show where a gap comes from. Each adds one layer to the service and runs at full load.
  - name: replies
    tls: "off"
    service-cpu: none
    service-wait: none
  - name: plus TLS
    service-cpu: none
    service-wait: none
  - name: plus work
    service-wait: none
  - name: plus waiting
