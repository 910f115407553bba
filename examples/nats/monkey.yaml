# yaml-language-server: $schema=../../dist/monkey.schema.json
# NATS with JetStream. It needs Debian's nats-server and curl. ready, leader and chatter are from init --learn.
nodes: 3
ports: [client, cluster, monitor]
lists:
  routes: nats://{ip}:{port.cluster}
start: >-
  /usr/sbin/nats-server --config {here}/nats.conf --jetstream --store_dir {dir} --name {node}
  --addr {ip} --port {port.client} --http_port {port.monitor}
  --cluster_name monkey --cluster nats://{ip}:{port.cluster} --routes {routes}
signals:
  ready: Server is ready
  leader: Self is new JetStream cluster metadata leader
  # It logs the same for a peer that has gone as for a second route to one that is there, so it is asked.
  peerUp: { http: "http://{ip}:{port.monitor}/routez", pattern: '"ip": "{peer.ip}"' }
chatter: [Error trying to connect to route]
stopStatuses: [1] # NATS 2.9 gives 1 after every SIGTERM, however well it has shut down
ignore:
  - Error trying to connect to route
  - 'rid:\d+ - (Error flushing|Stale Client Connection)'
  - { pattern: "Route Error 'Stale Connection'", reason: a peer's notice that it gave up on a silent route }
audits:
  - name: all name one leader
    run: curl -sf --noproxy '*' http://{ip}:{port.monitor}/jsz | grep '"leader":'
    expect: same-output
    needsQuorum: true
tests:
  - { name: kill-then-restart, steps: [kill, restart] }
