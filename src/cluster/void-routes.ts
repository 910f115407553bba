/**
 * Partitions with nothing but `ip`. A peer that is cut off is routed into a veth pair that leads nowhere,
 * so packets to it vanish with no error for the sender, as a `blackhole` route would give. Strict
 * reverse-path filtering then drops whatever comes from that peer, broadcast and multicast included.
 */
export const VOID_SYSCTLS: Readonly<Record<string, string>> = {
  "net.ipv4.conf.all.rp_filter": "1",
  "net.ipv4.conf.default.rp_filter": "1",
  "net.ipv4.conf.eth0.rp_filter": "1",
};

/** For `ip -batch`, once in a node's network namespace. */
export const VOID_SETUP: readonly string[] = [
  "link add name void0 type veth peer name void1",
  "link set dev void0 arp off up",
  "link set dev void1 arp off up",
];

/** For `ip -batch`: takes the node at `ownIp` from one set of cuts to another. */
export function cutCommands(ownIp: string, before: readonly string[], after: readonly string[]): string[] {
  const kept = new Set(after);
  return [
    ...after.map((ip) => `route replace ${ip}/32 dev void0 src ${ownIp}`),
    // Replacing first lets the deletion succeed even where an earlier change failed half-way.
    ...before
      .filter((ip) => !kept.has(ip))
      .flatMap((ip) => [`route replace ${ip}/32 dev void0`, `route del ${ip}/32 dev void0`]),
  ];
}
