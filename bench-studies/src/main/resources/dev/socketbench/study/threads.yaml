# A thread pool, virtual threads and an event loop, for requests that block.
server: [nio+pool:50, nio+virtual, nio]  # Plain nio waits on a timer, like an asynchronous driver.
client: fastest
workload: rpc
buffer: 256
reply: 512
duration: 400ms
rounds: 4
sweeps:
  # Each request holds one of 20 database connections for 5 ms, and requests come at random.
  - name: database pool
    connections: 200
    service-wait: 5ms
    service-pool: 20
    arrivals: poisson
    slo: p99=25ms
  # Each request waits 20 ms for a service that takes any number of calls.
  - name: slow service
    connections: [25, 50, 100, 400]
    service-wait: 20ms
  - name: computing
    connections: 8
    service-cpu: 500us
    duration: 1s
  # Real blocking code: a sleep of 5 ms, inside a synchronized block that nobody else wants.
  - name: synchronized
    server: [nio, nio+virtual]
    connections: 64
    work: dev.socketbench.study.threads.SynchronizedSleep
  # Code that keeps a 256 KiB buffer in a ThreadLocal, as JSON and logging libraries do.
  - name: ThreadLocal
    server: [nio+pool:50, nio+virtual]
    versus: work
    connections: 32
    work: [none, dev.socketbench.study.threads.ThreadLocalBuffer]
