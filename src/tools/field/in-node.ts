// The coordinator of one audit. The build makes one file of it, which runs in a node, beside the live process.

import { pathToFileURL } from "node:url";
import { formatDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { type FieldFinding, signatureOf } from "./finding.js";
import { type OhDarnRules, ohDarnTest } from "./oh-darn.js";
import type { Strategy } from "./search/decision.js";
import { Pace } from "./search/pace.js";
import { STRATEGIES } from "./search/strategies.js";
import type { Settings } from "./settings.js";
import { forkedSnapshots } from "./snapshots/forked.js";
import { Gate } from "./snapshots/gate.js";
import { type Result, validate } from "./validation.js";

const MOST_FINDINGS = 5;
const LAST_STEPS = 20;

export interface InNodeRequest {
  readonly folder: string;
  readonly settings: Settings;
  /** How long the node may take to call `desireSnapshot`. */
  readonly waitMs: number;
  readonly rules: OhDarnRules;
}

export interface Verdict extends Partial<Result> {
  readonly findings: readonly FieldFinding[];
}

async function carryOut({ folder, settings, waitMs, rules }: InNodeRequest): Promise<Verdict> {
  const strategy: Strategy =
    STRATEGIES.get(settings.strategy) ?? (await import(pathToFileURL(settings.strategy).href)).default;
  const way = await forkedSnapshots(folder);
  try {
    const gate = new Gate(folder);
    const { restless } = gate;
    const taken = await gate.offer(() => true, AbortSignal.timeout(waitMs));
    if (!taken) {
      const why =
        gate.restless > restless
          ? "another of its threads was always at work"
          : "it did not call desireSnapshot";
      return { findings: [], trouble: `${why} for ${formatDuration(waitMs)}` };
    }
    const findings = new Map<string, FieldFinding>();
    const result = await validate(way, taken, {
      ...{ settings, strategy, nice: 0, number: taken.offer },
      pace: new Pace(() => settings),
      isOhDarn: ohDarnTest(rules),
      onFinding(finding) {
        // An answer has little room, and views can be large.
        const trace = finding.trace.slice(-LAST_STEPS).map(({ choice, at }) => ({ choice, at, output: [] }));
        const signature = signatureOf(finding);
        if (findings.size < MOST_FINDINGS && !findings.has(signature))
          findings.set(signature, { ...finding, trace });
      },
    });
    return { ...result, findings: [...findings.values()] };
  } finally {
    await way.close();
  }
}

void carryOut(JSON.parse(process.argv[2] ?? ""))
  .catch((error: unknown): Verdict => ({ findings: [], trouble: messageOf(error) }))
  .then((verdict) => process.stdout.write(`\n${JSON.stringify(verdict)}\n`, () => process.exit(0)));
