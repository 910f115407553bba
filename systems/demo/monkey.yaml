# A small replicated service: majority election, a resource that fails over, and a key-value store.
name: demo
nodes: 3
backend: local
image: fuzzy-monkey/demo # for --backend docker

start: >-
  node {here}/dist/main.mjs --name {node} --ip {ip} --port {port} --peers {peers} --data {dir}
  --beat {beat} --bug {bug}

settings:
  # Milliseconds between heartbeats. The service's other times are multiples of it.
  beat: 50
  # Plants one defect. service/bugs.mts describes them.
  bug:
    default: none
    values: [error-on-rejoin, silent-peer, two-owners, pause-then-restart]

signals:
  ready: listening on
  peerUp: peer {peer} joined
  peerLost: peer {peer} lost
  leader: became leader

probes:
  leader: test -e {dir}/leader
  # The resource is a lease, which lasts until its file's modification time.
  owner: touch {dir}/now && test -n "$(find {dir} -name owner -newer {dir}/now)"
  data: cat {dir}/data

quiet: 150ms
timeout: 10s
