// Cuts and loss, in a table of our own. Packets are dropped as they arrive, so their sender gets no error.
import { isIPv4 } from "node:net";
import type { Change } from "../claim.js";
import type { Surveyed } from "../survey.js";

const TABLE = "inet fuzzy_monkey";
const CHANCES = 1_000_000;
/** Before connection tracking and address translation, so that a port published for a container is cut too. */
const PRIORITY = -300;

export const REMOVE_FIREWALL = `nft 'add table ${TABLE}; delete table ${TABLE}'`;
export const CHECK_FIREWALL = `nft list table ${TABLE}`;

export interface Filtering {
  /** TCP from or to these is never dropped. A peer may be the jump host that the controller comes through. */
  readonly sshPorts: readonly number[];
  /** UDP to this port is counted, to warn of a node that forwards its log that way. */
  readonly syslogPort: number;
  readonly cut: readonly string[];
  readonly lossy: readonly { readonly from: readonly string[]; readonly share: number }[];
}

/** A service may use any address of its host. One that several hosts have, as a local bridge's, names none. */
export function ownAddresses(host: Surveyed, hosts: readonly Surveyed[]): string[] {
  const isShared = (ip: string): boolean =>
    hosts.some((other) => other !== host && other.addresses.some((address) => address.ip === ip));
  return [...new Set([host.ip, ...host.addresses.map(({ ip }) => ip).filter((ip) => !isShared(ip))])];
}

function comingFrom(ips: readonly string[], verdict: string): string[] {
  const families = { ip: ips.filter((ip) => isIPv4(ip)), ip6: ips.filter((ip) => !isIPv4(ip)) };
  return Object.entries(families).flatMap(([family, own]) =>
    own.length > 0 ? `${family} saddr { ${own.join(", ")} } ${verdict}` : [],
  );
}

/** Replaces the table in one transaction. The rules are as many for a thousand peers as for two. */
export function firewallChange({ sshPorts, syslogPort, cut, lossy }: Filtering): Change {
  const byShare = new Map<number, string[]>();
  for (const { from, share } of lossy) byShare.set(share, [...(byShare.get(share) ?? []), ...from]);
  const dropping = (share: number): string =>
    share < 1 ? `numgen random mod ${CHANCES} < ${Math.round(share * CHANCES)} counter drop` : "counter drop";
  const rules = [
    `type filter hook prerouting priority ${PRIORITY}; policy accept;`,
    ...["sport", "dport"].map((end) => `tcp ${end} { ${sshPorts.join(", ")} } accept`),
    // Neighbours must still find each other, as they do by ARP, or senders would get errors and SSH be cut.
    "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-advert } accept",
    `ip daddr 127.0.0.1 udp dport ${syslogPort} counter`,
    ...comingFrom(cut, "counter drop"),
    ...[...byShare].flatMap(([share, from]) => comingFrom(from, dropping(share))),
  ];
  const script = `nft -f - <<'END'
add table ${TABLE}
delete table ${TABLE}
table ${TABLE} {
  chain faults {
    ${rules.join("\n    ")}
  }
}
END`;
  return { name: "net-firewall", script, undo: REMOVE_FIREWALL };
}

/** Whether the table's listing has counted syslog over UDP. */
export function sawUdp(listing: string): boolean {
  return /udp dport \d+ counter packets [1-9]/.test(listing);
}

export function countDropped(listing: string): number {
  return [...listing.matchAll(/counter packets (\d+) bytes \d+ drop/g)].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
}
