import { type EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import { type AddressInfo, createServer, isIPv6, type Server } from "node:net";
import { codeOf } from "../../base/errors.js";
import { parseHeader } from "./parser.js";

/** Who sent a syslog datagram. Its text is not kept: UDP loses lines, so it never carries a run's logs. */
export interface UdpSender {
  readonly address: string;
  readonly host?: string;
}

interface SyslogServer extends EventEmitter {
  start(options: { address: string; port: number; exclusive: boolean }): Promise<void>;
  stop(): Promise<void>;
}

export interface SyslogPort {
  readonly server: Server;
  readonly port: number;
  readonly closeUdp: () => Promise<void>;
}

const MAX_PORT_TRIES = 20;

/** `syslog-server` keeps its socket in a module variable, so each listener needs a copy of the module. */
function newSyslogServer(): SyslogServer {
  const require = createRequire(import.meta.url);
  delete require.cache[require.resolve("syslog-server")];
  return new (require("syslog-server") as new () => SyslogServer)();
}

export function udpWarning(sender: string, to: string): string {
  return (
    `${sender} forwards syslog over UDP, which can lose lines, so those lines are not read. ` +
    `Forward over TCP: in rsyslog, write @@${to} instead of @${to}.`
  );
}

/** Opens a TCP port for the logs, and the same UDP port to catch nodes that forward the wrong way. */
export async function openSyslogPort(
  address: string,
  onUdp: (sender: UdpSender) => void,
  wanted = 0,
): Promise<SyslogPort> {
  for (let tries = 1; ; tries++) {
    const server = createServer().listen({ host: address, port: wanted, exclusive: true });
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    // `syslog-server` has no IPv6.
    if (isIPv6(address)) return { server, port, closeUdp: async () => {} };
    const udp = newSyslogServer();
    udp.on("message", ({ host, message }: { host: string; message: string }) =>
      onUdp({ address: host, host: parseHeader(Buffer.from(message))?.host }),
    );
    try {
      // A failed bind is only emitted; the promise of `start` stays pending.
      await new Promise((resolve, reject) => {
        udp.on("error", reject).start({ address, port, exclusive: true }).then(resolve, reject);
      });
      return { server, port, closeUdp: () => udp.stop() };
    } catch (error) {
      await udp.stop();
      // A port that was asked for is worth having without the warning.
      if (wanted !== 0) return { server, port, closeUdp: async () => {} };
      server.close();
      if (codeOf(error) !== "EADDRINUSE" || tries === MAX_PORT_TRIES) throw error;
    }
  }
}
