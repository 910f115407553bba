// Delay and bandwidth, on the way out. Only what goes to an impaired peer is queued, and SSH never is.
import { quote } from "../../shell-words.js";
import type { Impairment } from "../wire/link.js";
import type { Change } from "./claim.js";
import type { Address, Surveyed } from "./survey.js";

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

/** With no links, the device has the kernel's default discipline again. */
export function shapingChange(
  { device, mtu }: Address,
  sshPorts: readonly number[],
  links: readonly SlowLink[],
): Change {
  const dev = `dev ${quote(device)}`;
  const undo = `! tc qdisc show ${dev} | grep -q '^qdisc htb ${HANDLE}: ' || tc qdisc del ${dev} root handle ${HANDLE}:`;
  const filter = `tc filter add ${dev} parent ${HANDLE}: protocol ip`;
  const commands = [
    `tc qdisc add ${dev} root handle ${HANDLE}: htb`,
    ...sshPorts.flatMap((port) =>
      ["sport", "dport"].map(
        (end) =>
          `${filter} prio 1 u32 match ip protocol 6 0xff match ip ${end} ${port} 0xffff flowid ${HANDLE}:`,
      ),
    ),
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
    script: [`{ ${undo}; }`, ...(links.length > 0 ? commands : [])].join(" &&\n"),
  };
}
