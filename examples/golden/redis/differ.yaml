# Where Valkey 9 does not answer as Redis 7.0 does. Every session here fails.
reference: redis-server --port {port} --save ''
candidate: valkey-server --port {port} --save ''
sessions:
  - name: score of 0.1
    steps:
      - send: ZADD z 0.1 a
      - send: ZSCORE z a
        until: "0.1"

  - name: encoding of a small set
    steps:
      - send: SADD s a b
      - send: OBJECT ENCODING s
        until: { pattern: "^[a-z]+$" }

  - name: nested MULTI
    steps:
      - send: MULTI
      - send: MULTI
        until: -ERR
      - send: EXEC
        until: { pattern: "^[*-]" }

  - name: unknown script
    steps:
      - send: EVALSHA ffffffffffffffffffffffffffffffffffffffff 0
        until: NOSCRIPT
