import { UsageError } from "../../../base/errors.js";

export interface Tls {
  /** It may hold `ca.pem`, `cert.pem` and `key.pem`. */
  readonly folder: string;
  readonly verifies: boolean;
}

export interface TcpEndpoint {
  readonly way: "tcp";
  readonly host: string;
  readonly port: number;
  readonly tls?: Tls;
}

export interface SshEndpoint {
  readonly way: "ssh";
  readonly host: string;
  readonly port?: number;
  readonly user?: string;
  /** The engine's socket on that host, unless it is the one that `docker` uses there. */
  readonly socket?: string;
}

export type Endpoint = { readonly way: "socket"; readonly path: string } | TcpEndpoint | SshEndpoint;

const [PLAIN_PORT, TLS_PORT, MAX_PORT] = [2375, 2376, 65_535];
const AUTHORITY = /^(?:([^/]+)@)?(?:\[([\da-f:.]+)\]|(\w[\w.-]*))?(?::(\d+))?(\/.*)?$/i;

/** Reads an engine's URL. `place` is where it was written, and `tls` applies if it is a TCP one. */
export function parseEndpoint(url: string, place: string, tls?: Tls): Endpoint {
  const [, scheme = "tcp", rest = ""] = /^(?:(\w+):\/\/)?(.*)$/s.exec(url.trim()) ?? [];
  if ((scheme === "unix" || scheme === "npipe") && rest) return { way: "socket", path: rest };
  const [isAuthority, user, ipv6, name, digits, path = "/"] = AUTHORITY.exec(rest) ?? [];
  if (user?.includes(":"))
    throw new UsageError(`${place}: an engine's URL cannot hold a password. Use a key or an agent.`);
  const [host, port] = [ipv6 ?? name, digits === undefined ? undefined : Number(digits)];
  if (isAuthority && (port === undefined || (port > 0 && port <= MAX_PORT))) {
    if (scheme === "ssh" && host)
      return { way: "ssh", host, port, user, socket: path === "/" ? undefined : path };
    if (scheme === "tcp" && !user && path === "/")
      return { way: "tcp", host: host ?? "localhost", port: port ?? (tls ? TLS_PORT : PLAIN_PORT), tls };
  }
  throw new UsageError(
    `${place}: ${JSON.stringify(url)} is not an engine's URL. ` +
      "Write unix:///PATH, tcp://HOST:PORT or ssh://[USER@]HOST[:PORT].",
  );
}
