---
server:
- "nio"
client:
- "nio"
connections:
- "1"
buffer:
- "1k"
server-jvm:
- "-Ddb.password=Zq7first"
- "-Ddb.password=Zq7second"
versus: "server-jvm"
duration: "50ms"
slice: "auto"
rounds: "1"
warmup: "0"
stall-timeout: "20s"
seed: "1"
jvm-option:
- "-Dapi.key=Zq7option"
label: "token=Zq7label"
