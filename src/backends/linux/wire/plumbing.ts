import { commandLine } from "../../../base/shell-words.js";
import { prefixesOf } from "../void-routes.js";

/**
 * A node reaches the wire through a VXLAN device, so the kernel hands its packets to an ordinary UDP socket
 * and no `netem`, TUN device or native code is needed. They are taken from `eth0` as they leave and given to
 * the peer's `eth0` as they come, so routes, cuts and multicast groups work as they do without the wire.
 */
export const WIRE_PORT = 4791;
export const WIRE_MAC = "02:00:00:00:00:01";

/** Run once in a node's network namespace. It fails where the kernel lacks a part. */
export function wireSetup(wireIp: string): string {
  const tunnel = `type vxlan id 1 remote ${wireIp} dstport ${WIRE_PORT} nolearning`;
  return [
    `ip link add name wire0 address ${WIRE_MAC} mtu 1500 gso_max_segs 1 ${tunnel}`,
    "ip link set dev wire0 addrgenmode none",
    "ip link set dev wire0 up",
    "tc qdisc add dev wire0 clsact",
    "tc filter add dev wire0 ingress protocol ip u32 match u32 0 0 action mirred ingress redirect dev eth0",
  ].join(" && ");
}

/** Adding or deleting this drops packets on every link, so it is done once, before the node runs. */
export const HOOK_ETH0 = "tc qdisc add dev eth0 clsact 2>/dev/null";

/** Diverts what goes to these peers, and what goes to everyone. Nothing else is touched. */
export function divertCommands(peers: readonly string[], priority: number): string {
  const matches = ["u16 0x0100 0x0100 at -14", ...prefixesOf(peers).map((prefix) => `ip dst ${prefix}`)];
  const commands = matches.map(
    (match) =>
      `filter add dev eth0 egress protocol ip prio ${priority} u32 match ${match} action mirred egress redirect dev wire0`,
  );
  return `printf '%s\\n' ${commandLine(commands)} | tc -batch -`;
}

/** What a node's namespace has of the wire, and the script that changes it. */
export class WirePlug {
  private isSetUp = false;
  /** That of the filters in force. The next ones get the other, so that they are in force before these go. */
  private priority: 1 | 2 | undefined;

  constructor(private readonly wireIp: string) {}

  async set(peers: readonly string[], run: (script: string) => Promise<unknown>): Promise<void> {
    if (!this.isSetUp) await run(wireSetup(this.wireIp));
    this.isSetUp = true;
    const [old, next] = [
      this.priority,
      peers.length === 0 ? undefined : this.priority === 1 ? 2 : 1,
    ] as const;
    const steps = [next && divertCommands(peers, next), old && `tc filter del dev eth0 egress prio ${old}`];
    if (next || old) await run(steps.filter(Boolean).join(" && "));
    this.priority = next;
  }
}
