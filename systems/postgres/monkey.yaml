backend: docker
image: fuzzy-monkey/postgres # PostgreSQL 15 under Patroni 3.0, which keeps its leader lock in etcd
ports: [api, sql]
settings:
  synchronous: { default: true, values: [false] } # with false, a failover loses commits by design
  dcs: { default: etcd, values: [etcd3] } # with etcd3, a primary that wakes steals the lock: patroni/patroni#2689
  bin: /usr/lib/postgresql/15/bin
  isolation: { default: serializable, values: [repeatable read, read committed] }
  consistency: serializable # what the transactions are held to
roles:
  postgres:
    count: 3
    quorum: 2 # a commit waits for one standby
    user: postgres
    disk: 1GB
    after: [etcd]
    files: [patroni.yml]
    start: patroni {dir}/patroni.yml
    stop: p='^\S*python3 \S*patroni '{dir}/; pkill -f "$p"; pidwait -f "$p"; true # only Patroni, as its systemd unit does
    coldStart: { start: "patroni {dir}/patroni.yml" } # after a full stop, only the last to leave may lead
    rejoin: "true"
    daemons: [postgres]
    signals: { ready: { http: /readiness, needsQuorum: true }, leader: promoted self to leader|the leader with the lock }
    probes:
      leader: { http: /primary, pattern: '"role": "(master|primary)"' } # the status alone says only that it has the lock
      settled: { http: /cluster, pattern: '"sync_standby"|"synchronous": false' } # only such a standby may take over
      data: >-
        {bin}/psql -h {ip} -p {port.sql} -U postgres -Atc "select md5(schema_to_xml('public', true, true, '')::text)"
  etcd:
    count: 1
    start: >-
      etcd --logger zap --enable-v2 --data-dir {dir}/etcd --listen-peer-urls http://localhost:{port.sql}
      --listen-client-urls http://{ip}:{port} --advertise-client-urls http://{ip}:{port}
    signals: { ready: serving client traffic }
workloads:
  - { type: set, roles: [postgres], rate: 20, consistency: prefix, timeout: 5s, client: { name: postgres, port: sql } }
  - { type: register, roles: [postgres], rate: 20, timeout: 5s, client: { name: postgres, port: sql } }
  - { type: list-append, roles: [postgres], rate: 60, timeout: 5s, consistency: "{consistency}",
      client: { name: postgres, port: sql, isolation: "{isolation}" } }
operations:
  checkpoint: { run: '{bin}/psql -h {ip} -p {port.sql} -U postgres -c checkpoint', roles: [postgres] }
  vacuum: { run: "{bin}/psql -h {ip} -p {port.sql} -U postgres -c 'vacuum freeze'", on: leader }
chatter: ['no action\. I am|Lock owner: |(checkpoint|restartpoint) (starting|complete)|recovery restart point']
ignore:
  - { pattern: 'FATAL:  (terminating .* administrator command|canceling authentication|connection to client lost)', reason: a role changes or a caller is cut off }
  - { pattern: 'FATAL:  the database system is (starting up|shutting down|not yet accepting)', reason: a client calls then }
  - { pattern: 'FATAL:  (streaming .* )?could not (connect to the primary|receive data from WAL|send end-of-|.*: server closed the connection)', reason: the primary is gone }
  - { pattern: 'ERROR:  (replication slot \S+ (does not exist|is active)|requested starting point)|advancing replication slot .* ObjectInUse', reason: a standby calls too soon }
  - { pattern: 'lock file "postmaster.pid" already exists|EtcdAlreadyExist: .*/initialize', reason: two starts race and a lock decides }
  - { pattern: 'FATAL:  could not (write init file|extend file)', during: full-disk, reason: the disk is full }
  - { pattern: terminating walreceiver due to timeout, during: clock, reason: a standby times its primary by the wall clock and then reconnects }
  - { pattern: 'ERROR: (get_postgresql_status|postmaster is not|Exception when working with|Can not fetch local)', reason: PostgreSQL is down }
  - { pattern: 'ERROR:  (could not serialize access|canceling statement due to lock timeout)', reason: transactions conflict }
  - { pattern: 'ERROR:  cannot execute (VACUUM|pg_current_xact_id\(\)) during recovery', reason: a statement meets a change of role }
  - { pattern: ^(BrokenPipe|ConnectionReset)Error, reason: Patroni answers a caller that has given up }
  - pattern: 'ERROR: (Request to server|[A-Z]+ /v./\S+ request failed|.*list of (machines|servers)|No more machines|.*with DCS|get_cluster|failed to update leader lock|$)'
    during: [partition, stop, kill, crash, pause, reset, loss, bandwidth, data-loss]
    reason: Patroni cannot reach etcd, or is stopped in the middle of a call to it
known:
  - pattern: too many clients already|"one-leader" does not hold .* none of
    during: [clock]
    reason: Patroni times its loop by the wall clock, so a leader whose clock is set back sleeps through the end of its lease (patroni/patroni#3560)
  - anomaly: unavailable
    during: [clock]
    logged: too many clients already
    reason: the commits of such a sleeping leader wait for standbys that have left it, until it has no connection to spare (patroni/patroni#3560)
  - pattern: Crash recovery finished with code=1
    logged: lock file "postmaster.pid" already exists
    reason: Patroni sees that the old postmaster's pid now belongs to another process, but tells PostgreSQL so only for a normal start (patroni/patroni#681)
  - pattern: JSONDecodeError|no pg_hba.conf entry|answered neither
    logged: "Exception when loading file: .*patroni.dynamic.json"
    reason: Patroni does not sync the configuration that it writes, so a power loss can leave a node without its rules for access
  - pattern: pg_rewind|Failed to rewind|does not contain minimum recovery point|is in recovery mode|^ready .* did not come
    during: [crash]
    logged: "pg_rewind: error: could not find previous WAL record"
    reason: a folder whose rewind was cut off by a power loss cannot be used, as the manual of pg_rewind warns
evidence: { commands: { version: "patroni --version; {bin}/postgres --version" } }
hold: 5s
timeout: 60s
