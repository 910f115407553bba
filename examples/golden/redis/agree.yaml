# Commands that Redis 7.0 and Valkey answer alike.
reference: redis-server --port {port} --save ''
candidate: valkey-server --port {port} --save ''
masks: ['\d{10}']
sessions:
  - name: set and get
    steps:
      - send: SET k hello
      - send: GET k
        until: hello
    sanity: '\+OK'

  - name: counters and their errors
    steps:
      - send: INCRBY n 41
      - send: INCR n
      - send: LPUSH n x
        until: WRONGTYPE
    sanity: "^:42"

  - name: lists and hashes
    steps:
      - send: RPUSH list a b c
      - send: LRANGE list 0 -1
      - send: HSET hash field value
      - send: HGETALL hash
        until: value

  - name: transaction
    steps:
      - send: |
          MULTI
          SET a 1
          INCR a
          EXEC
        until: ":2"

  - name: binary value
    steps:
      - send: { raw: "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\n" }
      - send: { hex: 00 ff 0a 80 0d 0a }
      - send: GET k
        until: { hex: 80 0d 0a }
    sanity: '\x00\xff\n\x80'

  - name: publish and subscribe
    clients: [reader, writer]
    steps:
      - { client: reader, send: SUBSCRIBE news, drain: true }
      - { client: writer, send: PUBLISH news extra, until: ":1" }
      - { client: reader, until: extra }

  - name: last save
    steps:
      - send: LASTSAVE
      - send: QUIT
        until: { closed: true }
    sanity: '^:\d{10}'

  - name: password
    args: --requirepass sesame
    steps:
      - send: PING
      - send: AUTH sesame
      - send: PING
        until: PONG
    sanity: NOAUTH
