import { Unavailable } from "../../base/errors.js";

/**
 * Aborts the TCP connections with these addresses, and counts them. `run` runs a script in the node's network,
 * and `onlyIf` is a further filter for `ss`.
 */
export async function abortConnections(
  ips: readonly string[],
  run: (script: string) => Promise<string>,
  onlyIf?: string,
): Promise<number> {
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
