# Every server runs once. The servers that the findings compare run for more rounds.
client: fastest
buffer: 256
duration: 1s
# Among 16,000 threads on one CPU, a connection can wait seconds for its turn.
stall-timeout: 10s
sweeps:
  - name: busy
    server: all
    connections: [1, 64, 1000, 4000, 16000]
    rounds: 1
  - name: waiting
    server: all
    connections: [64, 1000, 4000, 16000]
    service-wait: 5ms
    rounds: 1
  - name: idle
    server: all
    connections: 8
    idle: 16000
    rounds: 1
  - name: paced
    server: all
    connections: 1000
    rate: 10000
    duration: 2s
    rounds: 1
  - name: busy-repeated
    rounds: 6
    server: [blocking, nio, virtual]
    connections: [1, 64, 1000, 4000]
  - name: waiting-repeated
    rounds: 6
    server: [blocking, nio, virtual]
    connections: [64, 1000, 4000]
    service-wait: 5ms
  - name: idle-repeated
    server: [blocking, nio]
    connections: 8
    idle: 16000
    rounds: 2
  - name: paced-repeated
    rounds: 6
    server: [blocking, nio, virtual]
    connections: 1000
    rate: 10000
    duration: 2s
