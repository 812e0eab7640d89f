# Small requests with short replies, as in remote procedure calls.
versus: transport
transport: [tcp, unix]
server: nio
client: nio
workload: ack
buffer: 128
server-buffer: 64k
connections: 1
pipeline: [1, 32]
cores: [auto, shared]
rounds: 7
