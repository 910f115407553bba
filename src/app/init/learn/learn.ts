import { pino } from "pino";
import type { ProgressListener } from "../../../backends/backend.js";
import { createBackend } from "../../../backends/index.js";
import { HarnessError } from "../../../base/errors.js";
import { Cluster } from "../../../cluster/cluster.js";
import { PatternSet } from "../../../log/pattern-set.js";
import { Episodes } from "../../../run/judge/episodes.js";
import { observe } from "../../../run/observe/observed-cluster.js";
import { IterationDraws, SeededDraws } from "../../../run/plan/draws.js";
import type { Role, System } from "../../../system/system.js";
import type { Draft, Entry, Value } from "../draft.js";
import { findChatter } from "./chatter.js";
import { type ErrorLine, findErrorLines } from "./error-lines.js";
import { Experiment } from "./experiment.js";
import { ExperimentLog, type NewFact } from "./experiment-log.js";
import { proposeSignals, proposeTimeout } from "./proposals.js";
import type { Study } from "./study.js";

const SILENCE = "no node logged anything. Have it log to its output, or name its file under logFiles.";
const FORKS = "A daemon that forks must be told to stay in the foreground, or be given a status command.";

/** A system whose signals are to be learnt. */
export interface LearningTarget {
  readonly system: System;
  /** Its description as it was written. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly hasRoles: boolean;
  /** The roles whose `ready` may be replaced. */
  readonly guessed: readonly Role[];
}

export interface LearnedKeys extends Draft {
  readonly errorLines: readonly ErrorLine[];
}

export interface ExperimentResult extends Study {
  readonly facts: readonly NewFact[];
  /** The nodes that exited while another was away, and the roles that their own `ready` never held for. */
  readonly casualties: readonly string[];
  readonly neverReady: readonly string[];
}

async function runExperiment(
  { system, guessed }: LearningTarget,
  { signal, onProgress }: ProgressListener,
): Promise<ExperimentResult> {
  const cluster = new Cluster(await createBackend(system.backend));
  // Lines are only gathered here, so none is ruled on.
  const observed = observe(
    {
      ...system,
      roles: system.roles.map((role) => ({ ...role, stopStatuses: "any" })),
      ohDarn: [],
      defaultOhDarn: false,
      chosenWorkloads: [],
    },
    cluster,
    pino({ enabled: false }),
  );
  const episode = new Episodes(observed).begin(
    new IterationDraws(new SeededDraws("learn"), 0, "boot"),
    signal,
  );
  const experimentLog = new ExperimentLog(observed);
  const experiment = new Experiment(episode, experimentLog, guessed, onProgress);
  cluster.on("note", onProgress);
  try {
    await cluster.open(signal);
    await episode.membership.reset();
    const outcome = await episode.play(() => experiment.run());
    signal.throwIfAborted();
    const [trouble] = [...(outcome?.findings ?? []), ...(outcome?.errors ?? [])];
    if (trouble) {
      const hint = "status" in trouble && trouble.status === 0 ? [FORKS] : [];
      throw new HarnessError([`cannot learn, as ${trouble.message}`, ...trouble.details, ...hint].join("\n"));
    }
    const neverReady = system.roles.flatMap(({ name }) =>
      [...experiment.pace.dependable].some(({ role }) => role === name) ? [] : name,
    );
    return { ...experimentLog.review(), casualties: [...experiment.casualties], neverReady };
  } finally {
    await cluster.close();
  }
}

function chatterEntries(findings: ExperimentResult, { system, data }: LearningTarget): Entry[] {
  const own = new PatternSet(system.chatter);
  const stretches = findings.stretches.map((one) => ({
    ...one,
    lines: one.lines.filter((line) => own.matching(line).length === 0),
  }));
  const found = findChatter({ ...findings, stretches });
  const value = [...([data.chatter ?? []].flat() as Value[]), ...found];
  return found.length > 0
    ? [{ path: ["chatter"], value, comment: "logged repeatedly while idle, so not a sign of activity" }]
    : [];
}

export function keysFrom(findings: ExperimentResult, target: LearningTarget): LearnedKeys {
  const { system, data, hasRoles, guessed } = target;
  const proposals = system.roles.map((role) =>
    proposeSignals({
      study: findings,
      role,
      path: hasRoles ? ["roles", role.name] : [],
      isGuessed: guessed.includes(role),
      wasReady: !findings.neverReady.includes(role.name),
      hasOwnQuorum: role.quorum !== "majority" || data.quorum !== undefined,
    }),
  );
  const signals = proposals.flatMap(({ entries }) => entries);
  const facts = findings.facts
    .filter(({ name }) => JSON.stringify(signals).includes(`{peer.${name}}`))
    .map(({ name, role, pattern }) => ({
      path: ["facts", name],
      value: { pattern, ...(hasRoles && { role }) },
      comment: "what its peers call a node",
    }));
  const errorLines = findErrorLines(findings, system);
  const timeout = data.timeout === undefined ? proposeTimeout(findings, system) : [];
  return {
    entries: [...facts, ...signals, ...chatterEntries(findings, target), ...timeout],
    undecided: errorLines.map(({ pattern }) => pattern),
    errorLines,
    notes: [
      ...(findings.stretches.every(({ lines }) => lines.length === 0) ? [SILENCE] : []),
      ...proposals.flatMap(({ notes }) => notes),
      ...findings.casualties.map((name) => `${name} exited while another node was away, which fails a run.`),
    ],
  };
}

/** Boots a cluster, breaks it in plain ways, and proposes the keys that its log bears out. */
export async function learn(target: LearningTarget, listener: ProgressListener): Promise<LearnedKeys> {
  return keysFrom(await runExperiment(target, listener), target);
}
