# A small replicated service: majority election, a resource that fails over, and a key-value store.
name: demo
nodes: 3
backend: local
image: fuzzy-monkey/demo # for --backend docker

start: >-
  node {here}/dist/main.mjs --name {node} --ip {ip} --port {port} --peers {peers} --data {dir}
  --beat {beat} --batch {batch} --compact {compact} --bug {bug},{secondBug}
# A node with an empty folder needs no help to catch up.
rejoin: "true"
upgrade:
  env: { DEMO_RELEASE: 2 }
disk: 16MB

settings:
  # Milliseconds between heartbeats. The service's other times are multiples of it.
  beat: 50
  batch: { values: [5, 50, 500], draw: start }
  # So many entries of the journal are replaced by a snapshot.
  compact: 500
  # Each plants one defect. service/bugs.mts describes them.
  bug: &bugs
    default: none
    values:
      [
        error-on-rejoin,
        silent-peer,
        two-owners,
        pause-then-restart,
        slow-only,
        late-churn,
        lost-write,
        at-random,
        three-steps,
        one-in-three,
        frozen-twice,
        comeback,
        empty-then-frozen,
        frozen-witness,
        deposed-then-cut,
        late-hello,
        write-skew,
        lost-update,
        split-transfer,
        replayed-events,
        forgotten-message,
        double-lock,
        early-expiry,
        cached-reads,
      ]
  secondBug: *bugs

signals:
  ready: listening on
  peerUp: peer {peer} joined
  peerLost: peer {peer} lost
  leader: became leader

probes:
  # Both are leases, which last until their file's modification time.
  leader: touch {dir}/now && test -n "$(find {dir} -name leader -newer {dir}/now)"
  owner: touch {dir}/now && test -n "$(find {dir} -name owner -newer {dir}/now)"
  data: cat {dir}/data

# It has a workload of every type. `list` shows them.
workload: register
# It rewrites all of its data at each commit, and is too slow for bursts.
load: steady

audits:
  - { name: writes-return, summary: Writes work again within 5 s., writesWithin: 5s }

evidence:
  files: ["{dir}"]

quiet: 150ms
hold: 700ms
aftermath: 800ms
timeout: 10s
