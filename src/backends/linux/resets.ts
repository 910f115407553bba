import { Unavailable } from "../../base/errors.js";
import type { Machine } from "../backend.js";

/** Aborts a machine's TCP connections with these addresses, so that both ends see a reset, and counts them. */
export async function abortConnections(machine: Machine, ips: readonly string[]): Promise<number> {
  const onlyIf = exceptPorts(machine.sparedPorts ?? []);
  const run = (script: string): Promise<string> =>
    machine.runScript("reset the connections", script, { inNetwork: true });
  if (ips.length === 0) return 0;
  const ss = async (flag: string): Promise<string[]> => {
    const listing = await run(
      `ss ${flag} --no-header --tcp --numeric state established '( ${ips.map((ip) => `dst ${ip}`).join(" or ")} )${onlyIf ? ` and ${onlyIf}` : ""}'`,
    );
    return listing.match(/\S+:\d+ +\S+:\d+/g)?.map((ends) => ends.replace(/ +/, " ")) ?? [];
  };
  const before = await ss("");
  const aborted = await ss("--kill");
  // Where the kernel cannot abort a socket, `ss` passes over it without a word.
  if (aborted.length === 0 && (await ss("")).some((ends) => before.includes(ends)))
    throw new Unavailable("this kernel cannot abort connections, as it lacks CONFIG_INET_DIAG_DESTROY");
  return aborted.length;
}

/** A filter for `ss` that passes over SSH. */
export function exceptPorts(ports: readonly number[]): string {
  return ports.map((port) => `sport != :${port} and dport != :${port}`).join(" and ");
}
