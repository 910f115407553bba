import { HarnessError } from "../../base/errors.js";
import type { Node } from "../../cluster/node.js";
import { askCommand, describeAnswer } from "../audit/answers.js";
import type { ObservedParts } from "./observations.js";

/** Asks each of these nodes for its rank, and returns the first of the highest. A wrong guess would lose data. */
export async function highestRanked(
  parts: ObservedParts,
  nodes: readonly Node[],
  rank: string,
): Promise<Node> {
  const { system, cluster } = parts;
  const rankOf = async (node: Node): Promise<{ node: Node; rank: bigint }> => {
    const answer = await askCommand(parts, rank, {
      node,
      timeoutMs: system.limits.start,
      signal: cluster.closing,
    });
    if (answer.reply === "yes" && /^-?\d+$/.test(answer.output)) return { node, rank: BigInt(answer.output) };
    throw new HarnessError(
      `coldStart.rank must print a whole number, but on ${node.name} it gave ${describeAnswer(answer)}`,
    );
  };
  const ranks = await Promise.all(nodes.map(rankOf));
  cluster.emit(
    "action",
    ranks[0]?.node as Node,
    "configure",
    `ranks: ${ranks.map((one) => `${one.node.name} ${one.rank}`).join(", ")}`,
  );
  return ranks.reduce((best, one) => (one.rank > best.rank ? one : best)).node;
}
