# MariaDB 10.11 with Galera, from Debian's packages. Every node takes writes.
nodes: 3
backend: docker
image: fuzzy-monkey/galera
user: mysql
disk: 1GB
ports: [client, group, increment, snapshot]
lists:
  members: "{ip}:{port.group}"
settings:
  flush: { default: 1, values: [0, 2] } # with 0, commits are lost when all nodes crash
  sync-wait: { default: 7, values: [0, 1] } # with 0, reads may be stale; with 1, so may the condition of an update
  consistency: read-committed # what the transactions are held to
  view: select node_name from mysql.wsrep_cluster_members # wsrep_incoming_addresses can be stale, which is a defect
files: [my.cnf]
env:
  SERVER: /usr/sbin/mariadbd --defaults-file={dir}/my.cnf
  SQL: mariadb --no-defaults --user=root --host={ip} --port={port} --batch --skip-column-names --execute
init: rm -rf {dir}/data; mariadb-install-db --defaults-file={dir}/my.cnf --auth-root-authentication-method=normal
start: $SERVER
rejoin: "true"
quorum: dynamic
coldStart: # as the manual says: the node with the latest transaction forms the cluster
  rank: $SERVER --wsrep-recover 2>&1 | sed -n 's/.*Recovered position.*://p'
  start: sed -i '/^safe_to_bootstrap/s/0/1/' {dir}/data/grastate.dat 2>/dev/null; $SERVER --wsrep-new-cluster
signals:
  ready: { run: $SQL "show status like 'wsrep_local_state_comment'", pattern: Synced, needsQuorum: true, interval: 250ms }
  peerLost: { pattern: 'forgetting \S+ \(tcp://{peer.ip}:{peer.port.group}\)', needsQuorum: true }
  peerUp: declaring \S+ at tcp://{peer.ip}:{peer.port.group} stable
probes:
  settled: { run: $SQL "show status like 'wsrep_local_state_comment'", pattern: Synced }
  members: $SQL "{view}" | tr ':' ' '
  data: $SQL "checksum table monkey.monkey_values, monkey.monkey_elements"
workloads:
  - { type: set, rate: 20, consistency: prefix, client: mysql }
  - { type: register, rate: 20, client: mysql }
  - { type: list-append, rate: 30, consistency: "{consistency}", client: mysql }
operations:
  optimize: $SQL "optimize table monkey.monkey_values"
  flush: $SQL "flush local tables"
ignore:
  - { pattern: "Sending JOIN failed: -103|STATE EXCHANGE: failed .* -107", during: stop, reason: a node stops as the members change }
  - pattern: 'WSREP_SST: \[ERROR\] (Cleanup after exit|rsync .*returned code)|rsync error: |WSREP: .*: wsrep_sst_rsync --role'
    during: [stop, kill, crash]
    reason: one end of a state transfer goes away
  - { pattern: Will never receive state|^Aborted$, test: stop-during-start, reason: these announce the known abort below }
known:
  - pattern: crashed while stopping, with status 134|did not stop within|Process was aborted|SST.*[Uu]nrecoverable
    test: stop-during-start
    reason: a node that is stopped while it joins hangs or, during a state transfer, aborts
  - pattern: failed to form singleton view|Wsrep startup was interrupted|\[ERROR\] Aborting$|exited unasked, with status 1$
    test: full-disk
    reason: &identity a node that could not save its new identity takes the same one at its next start, and no peer accepts it
  - { pattern: ^ready .* did not come, test: full-disk, logged: install timer expired|inconsistent to restored view, reason: *identity }
  - { pattern: "STATE EXCHANGE: failed .* -107", reason: nodes that return at one moment give up on each other for a while }
  - pattern: IST|invalid protocol version|Aborted$|exited unasked|^ready .* did not come
    logged: invalid protocol version
    reason: &cut a donor does not finish a write to its socket that a signal has cut short
  - { pattern: checksum|^ready .* did not come, during: slow, logged: "reading IST stream: Writeset checksum failed", reason: *cut }
  - pattern: Failed to flush and lock tables|Will never receive state|SST|Aborted$|with status 134
    logged: "FLUSH TABLES WITH READ LOCK': 1205"
    reason: in 11.8 a donor gives up a state transfer if a write holds a lock for a second
  - pattern: self addr|State not recoverable|wsrep::connect|Aborting$|exited unasked, with status 1$
    logged: Trying to add self addr
    reason: a node that returns before its peers have missed it is told its own address, and exits
  - pattern: exception (caused by message|from gcomm)|did not settle|did not come
    logged: mn.operational\(\) == false
    reason: a node that wakes just as the others drop it fails an assertion in one of them, and the quorum is lost (mariadb-corporation/galera#40)
  - pattern: valid tablespace|init wsrep schema|State wait was interrupted|View callback failed|Abort(ing|ed)$|unasked, with status 134
    test: crash-all
    logged: Could not find a valid tablespace file for mysql/wsrep_
    reason: &unsynced a state transfer by rsync is not synced, so a power loss soon after it ruins the node's files
  - pattern: is corrupt|index corruption|^ready .* did not come|acknowledged writes were lost
    test: crash-all
    settings: { flush: 1 }
    logged: ^lost data/mysql/(help_|proc\.) # which only a state transfer writes
    reason: *unsynced
evidence: { commands: { version: $SQL "select version(); show status like 'wsrep_provider_version'" } }
hold: 4s
timeout: 60s
