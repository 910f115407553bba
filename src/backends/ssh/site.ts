import { isIPv4 } from "node:net";
import { resolve } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { Login } from "../linux/ssh.js";

/** One of the user's machines, as it was listed. */
export interface HostEntry extends Omit<Login, "config"> {
  /** As it was written, without its address. Messages call it so. */
  readonly label: string;
  /** Where the other nodes reach it, if that is not where `ssh` does. */
  readonly ip?: string;
}

export type HostLogin = Login & Pick<HostEntry, "label">;

export interface ListedHost extends HostEntry {
  /** Those of the node that it boots with. */
  readonly units: readonly string[];
  /** A line for `sh` on the controller's machine, which cuts its power and gives it back. */
  readonly powerCycle?: string;
}

/** What the `ssh` backend takes from a description and the command line. */
export interface SshSite {
  readonly hosts: readonly ListedHost[];
  /** The service units of all roles. */
  readonly units: readonly string[];
  /** The largest `disk` of any role. */
  readonly diskBytes: number;
  /** Whether the description's folder is needed on the hosts. It is not handed out otherwise. */
  readonly needsHere: boolean;
  /** How long a host may take to boot. */
  readonly bootLimitMs: number;
}

export const HOST_HINT = "write [USER@]NAME[:PORT][=IPV4]";
const MAX_PORT = 65_535;
// No part can begin with a dash, or hold anything that a shell or a ProxyCommand would act on.
const HOST = /^((?:(\w[\w.@-]*)@)?(\w[\w.-]*)(?::([1-9]\d{0,4}))?)(?:=(.*))?$/s;

export function parseHost(text: string): HostEntry | undefined {
  const [, label, user, name, port, ip] = HOST.exec(text.trim()) ?? [];
  if (!label || !name || Number(port ?? 0) > MAX_PORT || (ip !== undefined && !isIPv4(ip))) return undefined;
  return { label, name, user, port: port ? Number(port) : undefined, ip };
}

/** The hosts as they are written, in so many equal parts, for clusters of `nodes` that run side by side. */
export function shareHosts({ hosts }: SshSite, nodes: number, parts: number): string[][] {
  const count = Math.floor(hosts.length / parts);
  if (count < nodes)
    throw new UsageError(
      `${parts} clusters of ${nodes} need ${parts * nodes} hosts, and there are ${hosts.length}.`,
    );
  const written = hosts.map(({ label, ip }) => (ip ? `${label}=${ip}` : label));
  return Array.from({ length: parts }, (_, part) => written.slice(part * count, (part + 1) * count));
}

export function loginOf({ label, name, user, port }: HostEntry): HostLogin {
  const config = process.env.FUZZY_MONKEY_SSH_CONFIG;
  return { label, name, user, port, config: config ? resolve(config) : undefined };
}
