// Delay and bandwidth, on the way out. Only what goes to an impaired peer is queued, and SSH never is.
import { quote } from "../../../base/shell-words.js";
import type { Impairment } from "../../linux/wire/link.js";
import type { Change } from "../claim.js";
import type { Address, Surveyed } from "../survey.js";

/** `tc` deletes a discipline only if its handle is the one named, so no other is ever taken for ours. */
const HANDLE = "f00d";
const MAX_QUEUED_PACKETS = 20_000;

export interface SlowLink extends Impairment {
  readonly to: string;
}

export function deviceOf({ addresses, ip }: Surveyed): Address | undefined {
  return addresses.find((address) => address.ip === ip);
}

export function isSlow({ delayMs, jitterMs, bytesPerSecond }: Impairment): boolean {
  return Boolean(delayMs || jitterMs || bytesPerSecond);
}

function queueOf({ delayMs = 0, jitterMs = 0, bytesPerSecond = 0 }: Impairment, mtu: number): string {
  const rate = bytesPerSecond ? ` rate ${Math.ceil(8 * bytesPerSecond)}bit` : "";
  if (delayMs || jitterMs) return `netem limit ${MAX_QUEUED_PACKETS} delay ${delayMs}ms ${jitterMs}ms${rate}`;
  return `tbf${rate} burst ${2 * mtu} limit ${Math.ceil(Math.max(bytesPerSecond, 2 * mtu))}`;
}

/** The discipline at the root stays until the run ends, as changing that drops packets on every link. */
export function shapingChange(
  { device, mtu }: Address,
  sshPorts: readonly number[],
  links: readonly SlowLink[],
): Change {
  const dev = `dev ${quote(device)}`;
  const isOurs = `tc qdisc show ${dev} | grep -q '^qdisc htb ${HANDLE}: '`;
  const undo = `! ${isOurs} || tc qdisc del ${dev} root handle ${HANDLE}:`;
  const filter = `tc filter add ${dev} parent ${HANDLE}: protocol ip`;
  const root = [
    `tc qdisc add ${dev} root handle ${HANDLE}: htb`,
    ...sshPorts.flatMap((port) =>
      ["sport", "dport"].map(
        (end) =>
          `${filter} prio 1 u32 match ip protocol 6 0xff match ip ${end} ${port} 0xffff flowid ${HANDLE}:`,
      ),
    ),
  ];
  const ofOurs = `tc class show ${dev} | sed -n 's/^class htb \\(${HANDLE}:[0-9a-f]*\\) .*/\\1/p'`;
  const commands = [
    `{ ${isOurs} || { ${root.join(" && ")}; }; }`,
    `{ tc filter del ${dev} parent ${HANDLE}: prio 2 2>/dev/null; for id in $(${ofOurs}); do tc class del ${dev} classid $id; done; }`,
    ...links.flatMap((link, at) => {
      const id = `${HANDLE}:${(at + 1).toString(16)}`;
      return [
        `tc class add ${dev} parent ${HANDLE}: classid ${id} htb rate 30gbit burst 1m cburst 1m quantum 65536`,
        `tc qdisc add ${dev} parent ${id} ${queueOf(link, mtu)}`,
        `${filter} prio 2 u32 match ip dst ${link.to}/32 flowid ${id}`,
      ];
    }),
  ];
  return {
    name: "net-shaping",
    undo,
    script: commands.join(" &&\n"),
  };
}

export function listQueues({ device }: Address): string {
  return `tc -s qdisc show dev ${quote(device)}`;
}

/** The packets that have gone into the queues of slow links. */
export function countQueued(listing: string): number {
  const queues = listing.matchAll(
    new RegExp(
      String.raw` parent ${HANDLE}:.*\n Sent \d+ bytes (\d+) pkt \(dropped (\d+).*\n backlog \S+ (\d+)p`,
      "g",
    ),
  );
  return [...queues].flatMap(([, ...counts]) => counts).reduce((sum, count) => sum + Number(count), 0);
}
