import { poll, race, sleep, TIMED_OUT } from "../../base/deadline.js";
import type { Node } from "../../cluster/node.js";
import type { Probe, ToolFunction } from "../../system/model.js";
import type { Episode } from "../judge/episode.js";
import { askProbe, matched } from "../observe/probe-questions.js";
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

/** When each question may next be put to a node, on the monotonic clock. */
const nextTurns = new WeakMap<Node, Map<string, number>>();

async function askProbeOf(episode: Episode, probe: Probe, node: Node, timeoutMs: number): Promise<Answer> {
  const { observed, signal } = episode;
  const { question, intervalMs, whenDown } = probe;
  if (intervalMs) {
    const turns = nextTurns.get(node) ?? new Map<string, number>();
    const turn = Math.min(
      Math.max(performance.now(), turns.get(question) ?? 0),
      performance.now() + timeoutMs,
    );
    nextTurns.set(node, turns.set(question, turn + intervalMs));
    await sleep(turn - performance.now(), signal);
  }
  const [{ cluster }, lookup] = [observed, observed.placeholders.for(node)];
  return probe.way === "run"
    ? matched(await askCommand(observed, question, { node, timeoutMs, signal, whenDown }), probe, lookup)
    : askInTurn(cluster, { node, signal }, () => askProbe(probe, { cluster, node, lookup, timeoutMs }));
}

/** Puts a question to one node. */
export async function ask(
  episode: Episode,
  question: string | Probe | ToolFunction,
  node: Node,
  timeoutMs: number,
  about?: Node,
): Promise<Answer> {
  const { observed, signal } = episode;
  if (typeof question === "string") return askCommand(observed, question, { node, about, timeoutMs, signal });
  if (typeof question === "object") return askProbeOf(episode, question, node, timeoutMs);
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
