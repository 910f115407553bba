# Real etcd 3.4, from Debian's package. With the binary installed, it also runs with --backend local.
name: etcd
nodes: 3
backend: docker
image: fuzzy-monkey/etcd

ports: [client, peer]
lists:
  cluster: "{node}=http://{ip}:{port.peer}"
start: >-
  etcd --name {node} --data-dir {dir}/etcd --initial-cluster {cluster}
  --listen-client-urls http://{ip}:{port.client} --advertise-client-urls http://{ip}:{port.client}
  --listen-peer-urls http://{ip}:{port.peer} --initial-advertise-peer-urls http://{ip}:{port.peer}
  --heartbeat-interval 50 --election-timeout 500
env:
  ETCDCTL_ENDPOINTS: http://{ip}:{port.client}
  ETCDCTL_COMMAND_TIMEOUT: 2s

# etcd names its peers by member id.
facts:
  id: { pattern: "starting member ([0-9a-f]+) in cluster" }

signals:
  ready: { pattern: ready to serve client requests, needsQuorum: true }
  # Not "became active" and "became inactive": one stale request that fails marks a healthy peer inactive for
  # as long as its streams last. These two always alternate.
  peerUp: established a TCP streaming connection with peer {peer.id} \(stream Message reader\)
  peerLost: lost the TCP streaming connection with peer {peer.id} \(stream Message reader\)
  leader: "{id} became leader at term"

probes:
  settled: etcdctl endpoint health
  leader: |
    status=$(etcdctl endpoint status) || exit 2
    test "$(echo "$status" | cut -d, -f5)" = " true"
  data: etcdctl endpoint hashkv --write-out fields | grep -E '^"(Revision|Hash)"'

audits:
  - name: membership
    summary: Every member lists the same members, and all of them.
    run: |
      members=$(etcdctl member list) || exit 2
      test "$(echo "$members" | grep -c ', started,')" = {nodes} && echo "$members"
    expect: same-output

# etcd marks critical lines with C and errors with E. Its libraries and Go itself use words.
ohDarn:
  - '^\S+ \S+ [CE] \| '
  - '^(raft\S+ \S+ )?(ERROR|FATAL|PANIC): '
  - "^(panic|fatal error): "

ignore:
  # Each connection to a peer times out on its own clock, so one of these can come after the peer is back.
  - pattern: 'E \| rafthttp: failed to (dial|read|write|heartbeat) [0-9a-f]+ on .*(i/o timeout|EOF|broken pipe|connection (refused|reset by peer))\)$'
    reason: the cause given with each peer loss
  - pattern: 'E \| rafthttp: failed to (dial|read|write) [0-9a-f]+ on .*\(context canceled\)$'
    during: stop
    reason: a member that stops hangs up on its peers
  - pattern: 'E \| rafthttp: failed to (find member [0-9a-f]+ in cluster|dial .* failed to find local node)'
    reason: a member's port is open while it has no peers, as it starts and as it stops

timeout: 20s
