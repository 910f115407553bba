import { HarnessError } from "../../base/errors.js";
import type { Node } from "../../cluster/node.js";
import { roleOf } from "../../system/system.js";
import { describeAnswer } from "../audit/answers.js";
import { ask } from "../audit/asking.js";
import type { Episode } from "./episode.js";
import { lastLinesOf } from "./exits.js";

/** Powers a node off because another has asked for that, and then tells the one that asked. */
export async function serveFenceRequest(episode: Episode, asker: Node, target: Node): Promise<void> {
  // Of two nodes that ask for each other, the one that was heard first wins.
  if (asker.isCasualty || episode.signal.aborted) return;
  // A node that has not joined yet is as silent as one that has gone.
  const isSound = target.state !== "down" && !target.isCasualty && target.isReady;
  if (isSound && !episode.observed.cluster.excuses.mayBeFenced(target.name)) {
    const message = `${asker.name} asked for ${target.name} to be fenced, which the test gave no cause for`;
    throw episode.fail({
      kind: "exit",
      symptom: "needless-fencing",
      message,
      details: lastLinesOf(episode.observed.cluster, asker),
    });
  }
  await target.fence();
  const command = roleOf(episode.observed.system, target).commands.fenced;
  if (!command) return;
  const isGone = (): boolean => asker.state !== "up" || asker.leaving;
  const answer = await ask(episode, command, asker, episode.limits.audit, target).catch((error: unknown) => {
    if (!isGone()) throw error;
  });
  if (answer && answer.reply !== "yes" && !isGone())
    throw new HarnessError(
      `could not tell ${asker.name} that ${target.name} is fenced: ${describeAnswer(answer)}`,
    );
}
