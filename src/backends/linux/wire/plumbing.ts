import { commandLine } from "../../../base/shell-words.js";
import { prefixesOf } from "../void-routes.js";

/**
 * A node reaches the wire through a VXLAN device, so the kernel hands its packets to an ordinary UDP socket
 * and no `netem`, TUN device or native code is needed. They are taken from an `eth0`, and given to
 * the receiver's `eth0` as if they came there, so routes, cuts and multicast groups work as they do without the wire.
 */
export const WIRE_PORT = 4791;
export const WIRE_MAC = "02:00:00:00:00:01";

/** Where a wire listens that is inside the node which receives. VXLAN would not send to an ordinary address of its own machine. */
export const INNER_WIRE = { address: "127.255.255.255", port: WIRE_PORT + 1 };

/** Adding or deleting this drops packets on every link, so it is done once, before the node runs. */
export const HOOK_ETH0 = "tc qdisc add dev eth0 clsact 2>/dev/null";

/** The addresses at the other end of a node's impaired links. */
export interface WirePeers {
  readonly to: readonly string[];
  readonly from: readonly string[];
}

export const NO_PEERS: WirePeers = { to: [], from: [] };

type Side = "egress" | "ingress";
type Filters = readonly { readonly side: Side; readonly match: string }[];

/** How a node's packets get to a wire. */
interface Tap {
  /** Run once in the node's network namespace. They fail where the kernel lacks a part. */
  readonly setup: readonly string[];
  filters(peers: WirePeers): Filters;
}

function tunnel(options: string, mtu: number): string[] {
  return [
    `ip link add name wire0 address ${WIRE_MAC} mtu ${mtu} gso_max_segs 1 type vxlan id 1 ${options} dstport ${WIRE_PORT} nolearning`,
    "ip link set dev wire0 addrgenmode none",
    "ip link set dev wire0 up",
    "tc qdisc add dev wire0 clsact",
    "tc filter add dev wire0 ingress protocol ip u32 match u32 0 0 action mirred ingress redirect dev eth0",
  ];
}

/** What comes back from the wire is known by its address, and let through. */
const PASS_RETURNED = `tc filter add dev eth0 ingress protocol ip prio 1 u32 match ether dst ${WIRE_MAC} classid 1:1`;

function multicast({ to }: WirePeers): Filters {
  return to.length > 0 ? [{ side: "egress", match: "u16 0x0100 0x0100 at -14" }] : [];
}

/** These have taken their usual way. A firewall on that way which tracks connections would drop those of which it had missed a part. */
function arrivals({ from }: WirePeers): Filters {
  return prefixesOf(from).map((prefix) => ({
    side: "ingress",
    match: `ip src ${prefix} match u16 0 0x0100 at -14`,
  }));
}

/** For a network with no firewall. Diverts what goes to the peers, and what goes to everyone. Nothing else is touched. */
export function tapOfDepartures(wireIp: string): Tap {
  return {
    setup: tunnel(`remote ${wireIp}`, 1500),
    filters: (peers) => [
      ...multicast(peers),
      ...prefixesOf(peers.to).map((prefix) => ({ side: "egress" as const, match: `ip dst ${prefix}` })),
    ],
  };
}

/** Diverts what comes from the peers, and what goes to everyone. */
export function tapOfArrivals(wireIp: string): Tap {
  return {
    setup: [...tunnel(`remote ${wireIp}`, 1500), PASS_RETURNED],
    filters: (peers) => [...multicast(peers), ...arrivals(peers)],
  };
}

/** Diverts what comes from the peers to a wire inside the node. */
export const INNER_TAP: Tap = {
  setup: [
    ...tunnel("", 9200),
    `bridge fdb append 00:00:00:00:00:00 dev wire0 dst ${INNER_WIRE.address} port ${INNER_WIRE.port}`,
    PASS_RETURNED,
  ],
  filters: arrivals,
};

export function divertCommands(filters: Filters, priority: number): string {
  const commands = filters.map(
    ({ side, match }) =>
      `filter add dev eth0 ${side} protocol ip prio ${priority} u32 match ${match} action mirred egress redirect dev wire0`,
  );
  return `printf '%s\\n' ${commandLine(commands)} | tc -batch -`;
}

/** What a node's namespace has of the wire, and the script that changes it. */
export class WirePlug {
  private isSetUp = false;
  /** That of the filters in force. The next ones get the other, so that they are in force before these go. */
  private priority: 2 | 3 = 3;
  private sides = new Set<Side>();

  constructor(private readonly tap: Tap) {}

  async set(peers: WirePeers, run: (script: string) => Promise<unknown>): Promise<void> {
    if (!this.isSetUp) await run(this.tap.setup.join(" && "));
    this.isSetUp = true;
    const [filters, next] = [this.tap.filters(peers), this.priority === 2 ? 3 : 2] as const;
    const steps = [
      ...(filters.length > 0 ? [divertCommands(filters, next)] : []),
      ...[...this.sides].map((side) => `tc filter del dev eth0 ${side} prio ${this.priority}`),
    ];
    if (steps.length > 0) await run(steps.join(" && "));
    [this.priority, this.sides] = [next, new Set(filters.map(({ side }) => side))];
  }
}
