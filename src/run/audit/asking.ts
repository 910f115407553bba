import { poll, race, TIMED_OUT } from "../../base/deadline.js";
import type { Node } from "../../cluster/node.js";
import type { ToolFunction } from "../../system/model.js";
import type { Episode } from "../judge/episode.js";
import { viewOf } from "../test-api/node-handle.js";
import { type Answer, answerOf, askCommand, askInTurn } from "./answers.js";

/** Like `poll`, for a round of questions. If some had to wait their turn, one more round begins after the deadline. */
export async function pollNodes(
  episode: Episode,
  round: () => Promise<boolean>,
  limitMs: number,
): Promise<boolean> {
  const { cluster } = episode.observed;
  const { delayedQuestions } = cluster;
  return (
    (await poll(round, limitMs, episode.signal)) || (cluster.delayedQuestions > delayedQuestions && round())
  );
}

/** Puts a question to one node. */
export async function ask(
  episode: Episode,
  question: string | ToolFunction,
  node: Node,
  timeoutMs: number,
  about?: Node,
): Promise<Answer> {
  const { observed, signal } = episode;
  if (typeof question === "string") return askCommand(observed, question, { node, about, timeoutMs, signal });
  return askInTurn(observed.cluster, { node, about, signal }, async () => {
    const { view, handleOf } = viewOf(episode);
    const asked = (async () =>
      question(
        { node: handleOf(node), cluster: view },
        { machine: node.machine, system: observed.system },
      ))();
    const result = await race(asked, timeoutMs, signal);
    return answerOf(node.name, result === TIMED_OUT ? { status: "timeout", stdout: "", stderr: "" } : result);
  });
}
