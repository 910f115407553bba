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

/** The fewest prefixes that hold just these addresses, so that a run of neighbours takes few routes. */
export function prefixesOf(ips: readonly string[]): string[] {
  const blocks: { first: number; size: number }[] = [];
  const numbers = ips.map((ip) => ip.split(".").reduce((sum, part) => sum * 256 + Number(part), 0));
  for (const first of [...new Set(numbers)].sort((a, b) => a - b)) {
    let block = { first, size: 1 };
    const isOtherHalf = (last?: typeof block): boolean =>
      last?.size === block.size &&
      last.first + last.size === block.first &&
      last.first % (2 * last.size) === 0;
    while (isOtherHalf(blocks.at(-1))) block = { first: blocks.pop()?.first ?? 0, size: 2 * block.size };
    blocks.push(block);
  }
  return blocks.map(
    ({ first, size }) =>
      `${[24, 16, 8, 0].map((bits) => (first >>> bits) & 255).join(".")}/${32 - Math.log2(size)}`,
  );
}

/** For `ip -batch`: takes the node at `ownIp` from one set of cuts to another. Each is an address or a prefix. */
export function cutCommands(ownIp: string, before: readonly string[], after: readonly string[]): string[] {
  const kept = new Set(after);
  return [
    ...after.map((cut) => `route replace ${cut} dev void0 src ${ownIp}`),
    // Replacing first lets the deletion succeed even where an earlier change failed half-way.
    ...before
      .filter((cut) => !kept.has(cut))
      .flatMap((cut) => [`route replace ${cut} dev void0`, `route del ${cut} dev void0`]),
  ];
}

/** The files of `/proc/net` that `countCut` reads. */
export const COUNTER_FILES = ["dev", "netstat"];

/** The packets that a node has sent into the void, and those that it has dropped for their source. */
export function countCut(counters: string): number {
  const sent = /^ *void0:(?: *\d+){9} +(\d+)/m.exec(counters)?.[1];
  const [names = [], values = []] = (counters.match(/^TcpExt:.*/gm) ?? []).map((line) => line.split(" "));
  return Number(sent ?? 0) + Number(values[names.indexOf("IPReversePathFilter")] ?? 0);
}
