// Validation as an audit of a run: after a test, each node explores from the state that it was left in.

import { relative } from "node:path";
import { HarnessError, UsageError } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import type { FieldAuditOptions, ToolAudit, ToolFunction } from "../../system/model.js";
import { describeFinding, type FieldFinding } from "./finding.js";
import type { InNodeRequest, Verdict } from "./in-node.js";
import { placesIn } from "./lives.js";
import { textPatterns } from "./oh-darn.js";
import { STRATEGIES } from "./search/strategies.js";
import { locateStrategy } from "./search/strategy-file.js";
import { DEFAULT_SETTINGS } from "./settings.js";

const DEFAULT_WAIT_MS = 10_000;
const DEFAULT_MAX_TIME_MS = 30_000;
/** For the coordinator in the node to start and to clear up. */
const SPARE_MS = 60_000;
const NOT_READY = 90;
/** The Node is the one that the live process runs on. */
const SCRIPT = `test -s "$0/node" || exit ${NOT_READY}; NODE_OPTIONS= exec "$(cat "$0/node")" "$@"`;

function detailsOf(finding: FieldFinding): string[] {
  return [
    describeFinding(finding),
    ...finding.trace.flatMap(({ choice, at }) =>
      choice ? `  chose ${JSON.stringify(choice.value)} for "${choice.name}" at ${at}` : [],
    ),
    ...finding.stack.slice(0, 3).map((frame) => `  failed at ${frame}`),
  ].map(excerpt);
}

export function fieldAudit(asked: FieldAuditOptions, here: string): ToolAudit {
  const strategy = locateStrategy(
    (asked.strategy ?? DEFAULT_SETTINGS.strategy).replace(/^\{here\}\//, ""),
    here,
  );
  const isOwn = !STRATEGIES.has(strategy);
  if (isOwn && (!/\.[cm]?js$/.test(strategy) || relative(here, strategy).startsWith("..")))
    throw new UsageError(
      "a strategy runs in the node, so it must be a JavaScript file beside the description or below.",
    );
  const { wait: waitMs = DEFAULT_WAIT_MS, maxTime: maxTimeMs = DEFAULT_MAX_TIME_MS } = asked;
  const limitMs = waitMs + maxTimeMs + SPARE_MS;
  const run: ToolFunction = async ({ node }, { machine, system }) => {
    const { folder, inNode } = placesIn(machine);
    const request: InNodeRequest = {
      folder,
      waitMs,
      settings: {
        ...{ ...DEFAULT_SETTINGS, cpu: 1, busy: 1, maxTimeMs },
        memoryBytes: asked.memory ?? DEFAULT_SETTINGS.memoryBytes,
        maxStepMs: asked.maxStep ?? DEFAULT_SETTINGS.maxStepMs,
        seed: asked.seed ?? DEFAULT_SETTINGS.seed,
        strategy: isOwn ? `${machine.here}/${relative(here, strategy)}` : strategy,
      },
      rules: {
        ohDarn: textPatterns(system.ohDarn),
        withDefaults: system.defaultOhDarn,
        ignore: textPatterns(system.ignore.filter(({ during, test }) => !during && !test)),
      },
    };
    const command = ["sh", "-c", SCRIPT, folder, inNode, JSON.stringify(request)];
    const { status, stdout, stderr } = await node.exec(command, { timeout: `${limitMs}ms` });
    const refuse = (why: string): Error =>
      new HarnessError(`${node.name} could not be validated: ${excerpt(why)}`);
    if (status === NOT_READY)
      throw refuse("it has no process of Node.js 20.19 or later that could load the fork addon");
    if (status !== 0) throw refuse(`its coordinator ended with ${status}: ${stderr.trim()}`);
    const { findings, trouble, firstCut }: Verdict = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
    const [first] = findings;
    if (first) return { status: 1, stdout: "", stderr: first.error, details: findings.flatMap(detailsOf) };
    if (trouble ?? firstCut) throw refuse(trouble ?? `a path was cut short ${firstCut}`);
    return true;
  };
  // The audit's own limit would blame the node, so it comes last.
  return { run, timeoutMs: limitMs + SPARE_MS };
}
