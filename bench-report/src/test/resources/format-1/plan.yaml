---
server:
- "blocking"
- "nio"
connections:
- "4"
buffer:
- "1k"
- "16k"
- "256k"
socket-buffer:
- "8k"
duration: "200ms"
rounds: "2"
warmup: "500ms"
stall-timeout: "1s"
seed: "569882668"
label: "A stored run of format version 1"
