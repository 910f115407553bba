import type { Options } from "yargs";
import { UsageError } from "../../base/errors.js";
import type { LogStore } from "../../log/store.js";
import { type Listener, listenForSyslog } from "../../log/syslog/listener.js";
import { type Arguments, valueFlag } from "./command.js";

export const MAX_PORT = 65_535;

export const PORT_FLAGS: Readonly<Record<string, Options>> = {
  port: valueFlag("the TCP port to receive syslog on; 0 takes a free one"),
  host: valueFlag("the address to listen on; by default loopback"),
};

export function note(text: string): void {
  process.stderr.write(`note: ${text}\n`);
}

export async function listenOn(store: LogStore, args: Arguments): Promise<Listener> {
  const port = portOf(args);
  const listener = await listenForSyslog(store, { port, host: args.host as string | undefined }, note);
  process.stderr.write(`listening on ${listener.address}\n`);
  return listener;
}

/** It uses no schema, as loading those would slow the start of `watch`. */
export function portOf({ port }: Arguments): number {
  if (port === undefined) throw new UsageError("--port is required.");
  if (/^\d+$/.test(String(port)) && Number(port) <= MAX_PORT) return Number(port);
  throw new UsageError(`--port must be a whole number from 0 to ${MAX_PORT}, not "${port}".`);
}

export const TOKEN_FLAG: Readonly<Record<string, Options>> = {
  token: valueFlag(
    "the secret that uploads carry; by default FUZZY_MONKEY_TOKEN, which keeps it out of process listings",
  ),
};

export function tokenOf(args: Arguments): string | undefined {
  const token = (args.token as string | undefined) ?? (process.env.FUZZY_MONKEY_TOKEN || undefined);
  if (token === undefined || /^[!-~]+$/.test(token.trim())) return token?.trim();
  throw new UsageError("the token must be one word of printable ASCII characters.");
}
