import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Node } from "fuzzy-monkey";

const ELECTION_WAIT_MS = 100;
const MOST_ROUNDS = 100;

async function accepts(node: Node, key: string, value: string): Promise<boolean> {
  const socket = await node.dial();
  socket.write(`${JSON.stringify({ type: "set", key, value })}\n`);
  for await (const line of createInterface({ input: socket })) {
    socket.destroy();
    return (JSON.parse(line) as { ok: boolean }).ok;
  }
  return false;
}

/** Writes as any client must: only the leader accepts, and in an election nobody does. */
export async function write(
  nodes: readonly Node[],
  key: string,
  value: string,
  signal: AbortSignal,
): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    for (const node of nodes) if (await accepts(node, key, value)) return;
    await sleep(ELECTION_WAIT_MS, undefined, { signal });
  }
  throw new Error("no node accepted the write");
}
