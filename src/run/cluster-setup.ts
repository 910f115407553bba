// The description's `setup`: commands that run once for each cluster, at given points of its boot.

import { allFinished, poll, unlessAborted } from "../base/deadline.js";
import { HarnessError } from "../base/errors.js";
import { quote } from "../base/shell-words.js";
import { fillCommand } from "../base/template.js";
import type { Node } from "../cluster/node.js";
import { volumesOf, waitsForSetup } from "../system/neighbourhood.js";
import type { SetupStep } from "../system/system.js";
import { roleOf } from "../system/system.js";
import type { Answer } from "./audit/answers.js";
import { answerOf, describeAnswer, requireRunnable } from "./audit/answers.js";
import { ask } from "./audit/asking.js";
import type { Episode } from "./judge/episode.js";

export function aroundSetup({ observed: { system, cluster } }: Episode): Record<"early" | "late", Node[]> {
  const late = cluster.nodes.filter((node) => waitsForSetup(system, roleOf(system, node)));
  return { early: cluster.nodes.filter((node) => !late.includes(node)), late };
}

/** Starts every node, and runs the steps that the nodes cannot become ready without. */
export async function startForSetup(episode: Episode): Promise<void> {
  const { cluster, startOrder } = episode.observed;
  startOrder.beginBoot();
  await allFinished(cluster.nodes.map((node) => node.start()));
  await runSetup(episode, "start");
}

async function runStep(
  episode: Episode,
  { run, env, image, volumes }: SetupStep,
  node: Node,
): Promise<Answer> {
  const { system, placeholders } = episode.observed;
  const timeoutMs = episode.limits.boot;
  const template = [...Object.entries(env).map(([key, value]) => `export ${key}=${quote(value)}`), run].join(
    "\n",
  );
  if (!image || !node.machine.runJob) return ask(episode, template, node, timeoutMs);
  const command = fillCommand(template, placeholders.for(node));
  const job = node.machine.runJob({ image, command, volumes: volumesOf(system, node, volumes), timeoutMs });
  const result = await unlessAborted(job, episode.signal);
  requireRunnable(node, command, result);
  return answerOf(node.name, result);
}

export async function runSetup(episode: Episode, stage: SetupStep["waitFor"]): Promise<void> {
  const { system, cluster } = episode.observed;
  const first = cluster.nodes[0] as Node;
  for (const step of system.setup.filter(({ waitFor }) => waitFor === stage)) {
    cluster.emit("action", first, "configure", "setup");
    let answer = await runStep(episode, step, first);
    // Nothing says when nodes that have only started will take it.
    const succeeds = async (): Promise<boolean> => {
      answer = await runStep(episode, step, first);
      return answer.reply === "yes";
    };
    if (
      answer.reply !== "yes" &&
      !(stage === "start" && (await poll(succeeds, episode.limits.boot, episode.signal)))
    )
      throw new HarnessError(
        `the setup failed ${step.image ? "beside" : "on"} ${first.name}: ${describeAnswer(answer)}`,
      );
  }
}
