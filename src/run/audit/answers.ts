import type { ExecResult } from "../../backends/backend.js";
import { poll, race, TIMED_OUT } from "../../base/deadline.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import { fillCommand } from "../../base/template.js";
import type { Node } from "../../cluster/node.js";
import type { ExplainedAnswer, ToolFunction } from "../../system/schema/audit.js";
import type { Episode } from "../judge/episode.js";
import { assertionFinding, isAssertionError } from "../test-api/assertions.js";
import { viewOf } from "../test-api/node-handle.js";
import { missingProgramIn, requirePrograms } from "./pipelines.js";

/** What a node said to an audit or a probe. Only status 0 is yes, and only status 1 is no. */
export interface Answer {
  readonly node: string;
  readonly reply: "yes" | "no" | "unclear";
  /** Its standard output, without the space around it. */
  readonly output: string;
  /** Its status and standard error, for people. */
  readonly remark?: string;
  /** Lines of evidence, such as a diff. */
  readonly details?: readonly string[];
}

/** The statuses with which a shell says that it could not run a command at all. */
const CANNOT_RUN: readonly unknown[] = [126, 127];

export function answerOf(node: string, result: boolean | string | ExplainedAnswer): Answer {
  if (typeof result === "boolean") return { node, reply: result ? "yes" : "no", output: "" };
  if (typeof result === "string") return { node, reply: "yes", output: result.trim() };
  if (typeof result?.stdout !== "string") {
    throw new HarnessError(
      `an audit's function must return true, false, a string or the result of exec, not ${result}`,
    );
  }
  const { status, stdout, stderr, details } = result;
  const reply = status === 0 ? "yes" : status === 1 ? "no" : "unclear";
  const how = reply === "unclear" && (typeof status === "number" ? `status ${status}` : status);
  const remark = [how, reply !== "yes" && stderr.trim()].filter(Boolean).join(": ");
  return { node, reply, output: stdout.trim(), remark, ...(details && { details }) };
}

export function describeAnswer({ reply, output, remark }: Answer): string {
  const said = reply === "unclear" ? "no answer" : reply;
  return excerpt([said, output && JSON.stringify(output), remark && `(${remark})`].filter(Boolean).join(" "));
}

/** A command that cannot be run is the description's fault, not the system's. */
export function requireRunnable(
  node: Node,
  command: string,
  { status, stderr }: ExecResult,
  Trouble = HarnessError,
): void {
  const complaint = missingProgramIn(stderr);
  if (CANNOT_RUN.includes(status) || (status === 2 && /^sh: .*syntax error/im.test(stderr)) || complaint)
    throw new Trouble(
      `${node.name} cannot run \`${excerpt(command)}\`: ${excerpt(complaint ?? stderr.trim()) || `status ${status}`}`,
    );
}

/** Like `poll`, for a round of questions. If some had to wait their turn, one more round begins after the deadline. */
export async function pollNodes(
  episode: Episode,
  round: () => Promise<boolean>,
  limitMs: number,
): Promise<boolean> {
  const gate = episode.observed.cluster.gates.ask;
  const { delays } = gate;
  return (await poll(round, limitMs, episode.signal)) || (gate.delays > delays && round());
}

/** Puts a question to one node. */
export async function ask(
  episode: Episode,
  question: string | ToolFunction,
  node: Node,
  timeoutMs: number,
  about?: Node,
): Promise<Answer> {
  episode.signal.throwIfAborted();
  try {
    const put = (): Promise<Answer> => {
      episode.signal.throwIfAborted();
      return askRunning(episode, question, node, timeoutMs, about);
    };
    // A command about a peer, such as the word that it is fenced, may be what the others are waiting for.
    return await (about ? put() : episode.observed.cluster.gates.ask.pass(put));
  } catch (error) {
    if (isAssertionError(error))
      return { node: node.name, reply: "no", output: "", remark: assertionFinding(error).message };
    // On a node that is short of memory, the command itself may be what was killed.
    if (!node.isCasualty && !episode.observed.cluster.faults.afflicts(node.name, "memory")) throw error;
    return { node: node.name, reply: "unclear", output: "", remark: messageOf(error) };
  }
}

async function askRunning(
  episode: Episode,
  question: string | ToolFunction,
  node: Node,
  timeoutMs: number,
  about: Node | undefined,
): Promise<Answer> {
  if (typeof question === "function") {
    const { view, handleOf } = viewOf(episode);
    const inner = { machine: node.machine, system: episode.observed.system };
    const asked = (async () => question({ node: handleOf(node), cluster: view }, inner))();
    const result = await race(asked, timeoutMs, episode.signal);
    return answerOf(node.name, result === TIMED_OUT ? { status: "timeout", stdout: "", stderr: "" } : result);
  }
  const command = fillCommand(question, episode.observed.placeholders.for(node, about));
  await requirePrograms(node, command);
  const result = await node.exec(command, timeoutMs);
  requireRunnable(node, command, result);
  return answerOf(node.name, result);
}
