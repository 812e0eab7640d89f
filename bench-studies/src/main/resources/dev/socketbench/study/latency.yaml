# Each connection makes 0, 1 or 2 round trips and closes. A round trip is a message and a 4-byte reply.
# The server is nio, because a new thread for each connection would count as latency.
# The emulated links have the delay of a switched LAN. It was not tuned to match Lawlor's lecture.
server: nio
client: blocking
workload: connect
connections: 1
server-buffer: 64k
exchanges: [1, 2]
buffer: [1, 10, 100, 1000, 10000, 100000, 1000000]
duration: 200ms
rounds: 12
sweeps:
  - name: connect-only
    exchanges: 0
    buffer: 1
  - name: round-trips
  - name: wire-connect-only
    link: [1gbit, 100mbit]
    rtt: 100us
    exchanges: 0
    buffer: 1
  - name: wire-round-trips
    link: [1gbit, 100mbit]
    rtt: 100us
