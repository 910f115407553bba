# A cluster that costs little and mostly waits on its timers. Each node watches every other.
name: light
nodes: 3
backend: local
image: fuzzy-monkey/demo # for --backend docker
start: exec node {here}/node.mjs {node} {ip}:{port} {peers} {beat}
settings:
  beat: 200 # milliseconds; a peer is lost after five
signals:
  ready: ^listening
  peerUp: peer {peer} joined
  peerLost: peer {peer} lost
audits:
  - { name: has a folder, run: "test -d {dir}", expect: all }
quiet: 200ms
hold: 500ms
aftermath: 0ms
timeout: 60s
