import type { Options } from "yargs";
import { UsageError } from "../../base/errors.js";
import type { LogStore } from "../../log/store.js";
import type { Listener } from "../../log/syslog/listener.js";
import { listenForSyslog } from "../../log/syslog/listener.js";
import type { Arguments } from "./command.js";
import { valueFlag } from "./command.js";

export const MAX_PORT = 65_535;

export const PORT_FLAGS: Readonly<Record<string, Options>> = {
  port: valueFlag("the TCP port to receive syslog on; 0 takes a free one"),
  host: valueFlag("the address to listen on; by default loopback"),
};

export function wholeNumberOf(args: Arguments, flag: string, least: number, most: number): number {
  const text = args[flag];
  if (text === undefined) throw new UsageError(`--${flag} is required.`);
  if (/^\d+$/.test(String(text)) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`--${flag} must be a whole number from ${least} to ${most}, not "${text}".`);
}

export function note(text: string): void {
  process.stderr.write(`note: ${text}\n`);
}

export async function listenOn(store: LogStore, args: Arguments): Promise<Listener> {
  const port = wholeNumberOf(args, "port", 0, MAX_PORT);
  const listener = await listenForSyslog(store, { port, host: args.host as string | undefined }, note);
  process.stderr.write(`listening on ${listener.address}\n`);
  return listener;
}
