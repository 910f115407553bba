# yaml-language-server: $schema=../../dist/monkey.schema.json
# One address that moves among three nodes. It needs Debian's keepalived. The signals and quorum are from init --learn.
nodes: 3
netAdmin: true # to add the address
start: /usr/sbin/keepalived --dont-fork --log-console --no-syslog --vrrp --use-file {here}/keepalived.conf
signals:
  ready: Startup complete
  leader: Entering MASTER STATE
quorum: none # a node that is alone takes over
hold: 4s # a master is missed after three adverts and a little more
overlap: 3s # of two masters that meet, one gives way at the next advert, and those come once a second
probes:
  # With this, audits check that one node of each side has the address, and never two.
  leader: { run: ip -brief address show dev eth0 | grep -qF 192.0.2.100/32, whenDown: true }
known:
  - pattern: though the process of \S+ is dead
    reason: after SIGKILL the address stays on the machine, acassen/keepalived#2361
tests:
  - { name: kill-then-restart, steps: [kill, restart] }
