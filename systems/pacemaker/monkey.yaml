# Real Corosync and Pacemaker, from Debian's packages, in unprivileged containers. The resources are in
# resources.xml. The fence agent, fence_monkey, has the controller cut a container's power.
name: pacemaker
backend: docker
ownSyslog: true
disk: 64MB

settings:
  fencing: { default: true, values: [false] }
  no-quorum-policy: { default: stop, values: [ignore, freeze] }
  stickiness: { values: [0, 100], draw: boot }
lists:
  members: { each: "{index} {node} {ip}", of: node, join: " " }
env:
  HERE: "{here}"
  SYSLOG: "{syslog}"
  PCMK_logfile: none

roles:
  node:
    count: 3
    image: fuzzy-monkey/pacemaker
    init: sh {here}/init.sh {dir} {fencing} {no-quorum-policy} {stickiness}
    start: sh {here}/start.sh {dir} {members}
    status: pgrep -x corosync
    stop: sh {here}/stop.sh
    rejoin: "true"
    coreFolders: ["{dir}/pacemaker/cores", /var/lib/corosync]
    evidence:
      files: [pacemaker/cib/cib.xml]
      commands:
        status: crm_mon --one-shot --inactive --failcounts
        quorum: corosync-quorumtool -s
    daemons:
      [
        corosync,
        pacemakerd,
        pacemaker-based,
        pacemaker-fenced,
        pacemaker-execd,
        pacemaker-attrd,
        pacemaker-schedulerd,
        pacemaker-controld,
      ]
    signals:
      joining: { pattern: State transition S_STARTING -> S_PENDING, program: pacemaker-controld }
      ready: { pattern: State transition \w+ -> S_(NOT_DC|IDLE), program: pacemaker-controld }
      peerUp: { pattern: "Node {peer} state is now member", program: pacemaker-controld }
      peerLost: { pattern: "Node {peer} state is now lost", program: pacemaker-controld }
      leader: { pattern: State transition S_ELECTION -> S_INTEGRATION, program: pacemaker-controld }
    probes:
      settled: sh {here}/probe.sh settled
      # Every partition elects a coordinator. The one that leads has quorum, and has finished its fencing.
      leader: sh {here}/probe.sh leading
      members: crm_node --partition
      config: sh {here}/probe.sh config
      resources: sh {here}/probe.sh resources
  # Only the remote-* tests connect the cluster to it.
  remote:
    count: 1
    passive: true
    image: fuzzy-monkey/pacemaker-remote
    start: . {here}/machine.sh && exec pacemaker-remoted
    signals:
      ready: { pattern: successfully started and accepting connections, program: pacemaker-remoted }

setup: cibadmin --modify --allow-create --scope configuration --xml-file {here}/resources.xml

signals:
  fence: { pattern: "^cut the power of {peer}$", program: fence_monkey }
fenced: touch /run/fenced.{peer}

audits:
  - name: exactly-one-place
    summary: Each resource runs on exactly one node, and never on two.
    probe: resources
    expect: { onePlace: [plain, companion, loner, first, second] }
    when: always
  - { name: grouped, probe: resources, expect: { together: [first, second] } }
  - { name: colocated, probe: resources, expect: { together: [plain, companion] } }
  - { name: kept-apart, probe: resources, expect: { apart: [plain, loner] } }
  - name: cloned
    summary: The clone runs on every node that is not on standby.
    run: test -e /run/Dummy-cloned.state || test "$(crm_standby --query --quiet)" = on
    expect: all
    needsQuorum: true

ohDarn:
  - "(error|crit|emerg): "

ignore:
  - pattern: '\[MAIN +\] event_send retuned -32,'
    program: corosync
    reason: a daemon that ends just as an event is sent to it
  - pattern: '\[QB +\] Error in connection setup .*: Broken pipe'
    program: corosync
    reason: a client that ends just as it connects
  - pattern: 'error: \d+ resources? (was|were) active at shutdown'
    test: reattach
    reason: that test stops Pacemaker under running resources
  - pattern: 'error: Lost connection to (Pacemaker Remote node|remote executor)|Error \(Lost connection to remote executor\)'
    test: remote-failure
    reason: that test kills the remote node

known:
  - pattern: 'pacemakerd: +error: Could not get executable for PID \d+: No such file or directory'
    reason: pacemakerd logs an error if its periodic check meets a daemon that has just exited (no report found)
  - pattern: "pacemaker-(based|fenced|attrd): +error: Error in connection setup .*: Operation not permitted"
    logged: is unresponsive to ipc after|Could not get executable
    reason: a daemon that is stopping refuses that check, and logs the refusal as an error (no report found)

chatter:
  - (High|Moderate|Noticeable) CPU load detected

# Corosync gives a node up after 3.6 s.
hold: 3s
quiet: 1s
aftermath: 1500ms
timeout: { default: 60s, boot: 2m }
