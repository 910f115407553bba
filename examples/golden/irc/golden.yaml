# ngircd against itself. To see differences, change the candidate's config, or make it InspIRCd:
#   start: inspircd --nofork --nopid --config {config}
#   config: inspircd.conf
name: irc
reference:
  start: ngircd --nodaemon --config {config}
  config: ngircd.conf
candidate:
  start: ngircd --nodaemon --config {config}
  config: ngircd.conf

# As --learn proposed them.
masks:
  - pattern: '(?<=started )[A-Z][a-z]+ [A-Z][a-z]+ +\d+ \d+ at \d+:\d+:\d+'
    lines: '^:irc\.example\.test 003 '
  - pattern: '(?<=bob )\d+'
    lines: '^:irc\.example\.test 317 '
  - pattern: '(?<=bob \d+ )\d{10}'
    lines: '^:irc\.example\.test 317 '

# Each named client registers first. The banner, up to the end of the MOTD, is left out.
preamble:
  - send: NICK {client}
  - send: USER {client} 0 * :{client}
    until: { pattern: " (376|422) " }

sessions:
  - name: registration
    steps:
      - send: NICK alice
      - send: USER alice 0 * :Alice Tester
        until: { pattern: " (376|422) " }
    sanity: " 001 alice "

  - name: channel message
    clients: [alice, bob]
    steps:
      - { client: alice, send: "JOIN #golden", until: " 366 " }
      - { client: bob, send: "JOIN #golden", until: " 366 " }
      - { client: alice, drain: true }
      - { client: alice, send: "PRIVMSG #golden :hello" }
      - { client: bob, until: " PRIVMSG #golden " }
    sanity: '^:alice!\S+ PRIVMSG #golden :hello'

  - name: whois
    clients: [alice, bob]
    steps:
      - { client: alice, send: WHOIS bob, until: " 318 " }
    sanity: " 311 alice bob "
