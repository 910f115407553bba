import { codeOf, HarnessError, messageOf } from "../../base/errors.js";
import type { LogStore } from "../store.js";
import { SyslogReceiver, unpadded } from "./receiver.js";
import { openSyslogPort, type SyslogPort, type UdpSender, udpWarning } from "./udp-listener.js";

const MOST_UDP_WARNINGS = 100;

export interface Listener {
  /** As `host:port`. */
  readonly address: string;
  readonly port: number;
  close(): Promise<void>;
}

/**
 * Receives syslog outside a run, where a record's node is its host name or else its sender's address.
 * Without a `host`, it listens on loopback: IPv4, and IPv6 too where the machine has it.
 */
export async function listenForSyslog(
  store: LogStore,
  { host, port }: { readonly host?: string; readonly port: number },
  warn: (text: string) => void,
): Promise<Listener> {
  const ip = host?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  const addressAt = (number: number): string => `${ip.includes(":") ? `[${ip}]` : ip}:${number}`;
  const warned = new Set<string>();
  const onUdp = (sender: UdpSender): void => {
    const name = sender.host ?? sender.address;
    if (warned.has(name) || warned.size === MOST_UDP_WARNINGS) return;
    warned.add(name);
    warn(udpWarning(name, addressAt(first.port)));
  };
  const receive = (opened: SyslogPort): { readonly port: number; close(): Promise<unknown> } => {
    const receiver = new SyslogReceiver(opened.server, ({ address }) => ({
      message(header, bytes, from, to) {
        const { host: node = address, app, severity, lead } = header;
        store.append(
          { node, life: 0, stream: "syslog", app, severity, lead },
          bytes,
          unpadded(header, from),
          to,
        );
      },
    }));
    return { port: opened.port, close: () => Promise.all([receiver.close(), opened.closeUdp()]) };
  };
  const first = await openSyslogPort(ip, onUdp, port).then(receive, (error: unknown) => {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is already in use" : messageOf(error);
    throw new HarnessError(`cannot listen on ${addressAt(port)}: ${cause}`);
  });
  const second =
    host === undefined
      ? await openSyslogPort("::1", onUdp, first.port).then(receive, () => undefined)
      : undefined;
  const close = async (): Promise<void> => {
    await store.catchUp();
    await Promise.all([first.close(), second?.close()]);
  };
  return { address: addressAt(first.port), port: first.port, close };
}
