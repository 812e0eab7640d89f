# Which server should run FindItem? run.sh builds the class, starts the database and runs this plan.
work: example.FindItem
class-path: target/classes:target/dependency/*
server: [netty+pool:200, netty+virtual, netty+pool:10, netty]  # The first is the baseline.
client: fastest
workload: rpc
connections: 100   # Requests in flight.
buffer: 256        # The size of a request,
reply: 1k          # and of a reply.
duration: 1s
rounds: 4
