import { Unavailable } from "../errors.js";

/** Aborts the TCP connections with these addresses. `run` gives a script's output in the node's network. */
export async function abortConnections(
  ips: readonly string[],
  run: (script: string) => Promise<string>,
): Promise<void> {
  if (ips.length === 0) return;
  const peers = ips.map((ip) => `dst ${ip}`).join(" or ");
  const complaint = await run(`ss --kill --tcp --numeric state connected '( ${peers} )' 2>&1 >/dev/null`);
  if (/not supported|not permitted/i.test(complaint))
    throw new Unavailable("this kernel cannot abort connections, as it lacks CONFIG_INET_DIAG_DESTROY");
}
