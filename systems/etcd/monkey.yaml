# Real etcd 3.4, from Debian's package. With the binary installed, it also runs with --backend local.
name: etcd
nodes: 3
backend: docker
image: fuzzy-monkey/etcd
upgrade:
  image: fuzzy-monkey/etcd-next # 3.5
daemons: [etcd]
disk: 512MB

ports: [client, peer]
lists:
  cluster: "{node}=http://{ip}:{port.peer}"
settings:
  # How often a member saves a snapshot. It keeps 5,000 entries whatever this is, and sends a snapshot only past those.
  snapshot-count: { values: [5, 100000], draw: start }
  pre-vote: { values: [true, false], draw: boot }
  # How the workloads read. A serializable read is answered by one member alone, and may be stale.
  reads: { default: linearizable, values: [serializable] }
  consistency: { default: linearizable, values: [session] }
  # A lock excludes others only while its lease lasts. As a mutex, it fails when its holder is cut off.
  locks: { default: lease, values: [mutex] }
start: >-
  etcd --name {node} --data-dir {dir}/etcd --logger zap
  --initial-cluster {cluster} --initial-cluster-state $({joining} && echo existing || echo new)
  --listen-client-urls http://{ip}:{port.client} --advertise-client-urls http://{ip}:{port.client}
  --listen-peer-urls http://{ip}:{port.peer} --initial-advertise-peer-urls http://{ip}:{port.peer}
  --heartbeat-interval 50 --election-timeout 500 --snapshot-count {snapshot-count} --pre-vote={pre-vote}
env:
  ETCDCTL_ENDPOINTS: http://{ip}:{port.client}
  ETCDCTL_COMMAND_TIMEOUT: 2s

join: sh {here}/member.sh add {peer} http://{peer.ip}:{peer.port.peer}
leave: sh {here}/member.sh remove {peer.id}
# A member that has lost its log must not keep its id.
rejoin: sh {here}/member.sh remove {peer.id} && sh {here}/member.sh add {peer} http://{peer.ip}:{peer.port.peer}

# etcd names its peers by member id.
facts:
  id: { pattern: 'starting local member".*"local-member-id":"([0-9a-f]+)"' }

signals:
  joining: starting local member
  ready: { pattern: serving client traffic, needsQuorum: true }
  # Not "became active" and "became inactive": one stale request that fails marks a healthy peer inactive for
  # as long as its streams last. These two always alternate.
  peerUp:
    fields:
      { msg: ^established TCP streaming, stream-reader-type: ^stream Message$, remote-peer-id: "^{peer.id}$" }
  peerLost:
    fields: { msg: ^lost TCP streaming, stream-reader-type: ^stream Message$, remote-peer-id: "^{peer.id}$" }
  leader: "{id} became leader at term"

probes:
  settled: etcdctl endpoint health
  # A leader that is cut off takes a moment to find out, but can serve nothing meanwhile.
  leader: |
    status=$(etcdctl endpoint status) || exit 2
    test "$(echo "$status" | cut -d, -f5)" = " true" && etcdctl get leader >/dev/null
  data: etcdctl endpoint hashkv --write-out fields | grep -E '^"(Revision|Hash)"'
  config: |
    members=$(etcdctl member list) || exit 2
    test "$(echo "$members" | wc -l)" = {nodes} && echo "$members"

workloads:
  - { type: register, rate: 60, consistency: "{consistency}", client: { name: etcd, reads: "{reads}" } }
  - { type: set, rate: 30, consistency: prefix, client: { name: etcd, reads: "{reads}" } }
  - { type: list-append, rate: 20, clients: 1, client: etcd }
  - { type: stream, rate: 20, clients: 1, largeValues: 16kB, client: etcd }
  - { type: lease, rate: 10, clients: 1, client: etcd }
  - { type: lock, rate: 20, consistency: "{locks}", client: etcd }

operations:
  compact: >-
    etcdctl compaction "$(etcdctl endpoint status --write-out fields | sed -n 's/^"Revision" : //p')"
  defragment: etcdctl defrag
  snapshot: etcdctl snapshot save {dir}/backup.db; status=$?; rm -f {dir}/backup.db*; exit $status
  move-leader:
    run: etcdctl move-leader "$(etcdctl member list | grep -v ', {node},' | cut -d, -f1 | head -n 1)"
    on: leader
    movesLeader: true

# Writes bring these about at any time.
chatter:
  - '"msg":"(triggering snapshot|saved snapshot|compacted Raft logs|purged)"'

known:
  - anomaly: lease-lost
    during: &stalls [pause, disk-stall]
    reason: a leader that wakes revokes leases that were renewed with its successor (etcd-io/etcd#15247)
  - anomaly: lock-held-twice
    during: *stalls
    reason: a lock ends with its lease, which such a leader revokes
  - anomaly: lease-not-expired
    during: [clock]
    reason: 3.4 times leases by the wall clock, so they outlive a jump back (etcd-io/etcd#12291)
  - pattern: did not stop within
    during: [crash]
    reason: a leader's stop hangs on a request, with no timeout, to a member that has lost power
  - anomaly: duplicate-event
    reason: in 3.4.23 a watch repeats events after its member gets a snapshot (etcd-io/etcd#15271)

evidence:
  commands:
    version: etcd --version | head -n 1
    status: etcdctl endpoint status --write-out json
    members: etcdctl member list

bank:
  # A member that went silent for good can hang the leader's next graceful stop, many tests later.
  replace-member: { rebuildAfter: true }

hold: 1500ms
timeout: 20s
