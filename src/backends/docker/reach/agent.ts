import { existsSync, readFileSync } from "node:fs";
import { Agent } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { inspect } from "node:util";
import type { Endpoint, TcpEndpoint } from "./endpoint.js";
import { SshWay } from "./ssh.js";

const IDLE_LIMIT_MS = 30_000;
/** A node's output and the wait for its end may be silent for hours, which a NAT on the way would not bear. */
const KEEP_ALIVE_MS = 15_000;

function connectTcp({ host, port, tls }: TcpEndpoint): Socket {
  const socket = connect({
    host,
    port,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
  });
  if (!tls) return socket;
  try {
    const [ca, cert, key] = ["ca", "cert", "key"]
      .map((name) => join(tls.folder, `${name}.pem`))
      .map((file) => (existsSync(file) ? readFileSync(file) : undefined));
    const servername = isIP(host) ? undefined : host;
    return connectTls({ socket, host, servername, ca, cert, key, rejectUnauthorized: tls.verifies });
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** Makes the connections to one engine, whatever the way there. After `destroy`, it makes new ones. */
export class EngineAgent extends Agent {
  private ssh: SshWay | undefined;

  constructor(private readonly endpoint: Endpoint) {
    super({ keepAlive: true, keepAliveMsecs: KEEP_ALIVE_MS, timeout: IDLE_LIMIT_MS });
  }

  override createConnection(_: unknown, done?: (error: Error | null, socket: Socket) => void): undefined {
    this.connect().then((socket) => done?.(null, socket), done as (error: Error) => void);
  }

  override destroy(): void {
    super.destroy();
    this.ssh?.close();
    this.ssh = undefined;
  }

  /** dockerode describes each request for a debug log, even one that is off, and would walk every open socket. */
  [inspect.custom](): string {
    return "EngineAgent";
  }

  private async connect(): Promise<Socket> {
    const { endpoint } = this;
    if (endpoint.way === "socket") return connect(endpoint.path);
    if (endpoint.way === "tcp") return connectTcp(endpoint);
    this.ssh ??= new SshWay(endpoint);
    return this.ssh.connect();
  }
}
