# The fast request, beside 400 callers of an endpoint that waits for 100 ms.
- name: item
  request: GET /items/{{int 0 19999}}
- name: quote
  request: GET /quote
  connections: 400
