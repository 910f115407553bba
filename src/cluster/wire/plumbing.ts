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

/** Starts or stops diverting. Traffic with the `spared` addresses, the wire's and the log's, goes straight. */
export function divertCommands(sends: boolean, spared: readonly string[]): string {
  if (!sends) return "tc qdisc del dev eth0 clsact";
  const filter = "tc filter add dev eth0 egress protocol ip";
  return [
    "tc qdisc add dev eth0 clsact",
    ...spared.map((ip) => `${filter} prio 1 u32 match ip dst ${ip}/32 classid :1`),
    `${filter} prio 2 u32 match u32 0 0 action mirred egress redirect dev wire0`,
  ].join(" && ");
}

/** What a node's namespace has of the wire, and the script that changes it. */
export class WirePlug {
  private isSetUp = false;
  private sends = false;
  private readonly spared: readonly string[];

  constructor(
    private readonly wireIp: string,
    ...logIps: readonly string[]
  ) {
    this.spared = [...new Set([wireIp, ...logIps])];
  }

  async set(sends: boolean, run: (script: string) => Promise<unknown>): Promise<void> {
    if (!this.isSetUp) await run(wireSetup(this.wireIp));
    this.isSetUp = true;
    if (sends !== this.sends) await run(divertCommands(sends, this.spared));
    this.sends = sends;
  }
}
