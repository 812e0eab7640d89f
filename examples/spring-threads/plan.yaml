# One service, on Tomcat's default pool of 200 platform threads and on virtual threads.
program:
  - platform-threads=java -jar target/catalog.jar --server.address={host} --server.port={port}
  - virtual-threads=java -jar target/catalog.jar --server.address={host} --server.port={port}
    --spring.threads.virtual.enabled=true
ready: /health
connections: 16   # For the fast request.
duration: 3s
rounds: 4         # Each round starts and warms both servers once, for both sweeps.
sweeps:
  - name: beside slow callers
    mix: mix.yaml
  - name: fast requests alone
    request: GET /items/{{int 0 19999}}
