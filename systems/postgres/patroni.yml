scope: monkey
name: "{node}"
restapi:
  listen: "{ip}:{port.api}"
  connect_address: "{ip}:{port.api}"
{dcs}:
  hosts: "{etcd1.ip}:{etcd1.port}"
bootstrap:
  dcs:
    # The defaults of 30, 10 and 10 seconds would only make each test longer.
    ttl: 7
    loop_wait: 1
    retry_timeout: 3
    synchronous_mode: {synchronous}
    synchronous_mode_strict: {synchronous}
    postgresql:
      use_pg_rewind: true
      parameters:
        shared_buffers: 16MB
        max_wal_size: 64MB
        min_wal_size: 32MB
        wal_keep_size: 256MB
        wal_retrieve_retry_interval: 1s
  initdb: [data-checksums, no-locale, { wal-segsize: "4" }]
  pg_hba:
    - host all all samenet trust
    - host replication all samenet trust
postgresql:
  listen: "{ip}:{port.sql}"
  connect_address: "{ip}:{port.sql}"
  bin_dir: "{bin}"
  data_dir: "{dir}/data"
  pgpass: "{dir}/pgpass"
  authentication:
    superuser: { username: postgres }
    replication: { username: replicator }
  parameters:
    unix_socket_directories: ""
  basebackup: { checkpoint: fast }
watchdog: { mode: "off" }

tags:
  synchronous: {synchronous}
