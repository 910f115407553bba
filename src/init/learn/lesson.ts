import { pino } from "pino";
import { createBackend } from "../../cluster/backends.js";
import { Cluster } from "../../cluster/cluster.js";
import { describeExit } from "../../cluster/exit-status.js";
import { HarnessError } from "../../errors.js";
import { PatternSet } from "../../log/pattern-set.js";
import { IterationDraws, SeededDraws } from "../../run/draws.js";
import { Episode } from "../../run/episode.js";
import { assembleRig } from "../../run/rig.js";
import type { Role, System } from "../../system/model.js";
import type { Draft, Entry, Value } from "../draft.js";
import type { Onlooker } from "../onlooker.js";
import { findChatter } from "./chatter.js";
import type { ErrorLine } from "./error-lines.js";
import { findErrorLines } from "./error-lines.js";
import { Experiment } from "./experiment.js";
import type { NewFact } from "./notebook.js";
import { Notebook } from "./notebook.js";
import { proposeSignals, proposeTimeout } from "./proposals.js";
import type { Study } from "./study.js";

const SILENCE = "no node logged anything. Have it log to its output, or name its file under logFiles.";
const FORKS = "A daemon that forks must be told to stay in the foreground, or be given a status command.";

/** A system whose signals are to be learnt. */
export interface Pupil {
  readonly system: System;
  /** Its description as it was written. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly hasRoles: boolean;
  /** The roles whose `ready` may be replaced. */
  readonly guessed: readonly Role[];
}

export interface Lesson extends Draft {
  readonly errorLines: readonly ErrorLine[];
}

export interface Findings extends Study {
  readonly facts: readonly NewFact[];
  /** The nodes that exited while another was away, and the roles that their own `ready` never held for. */
  readonly casualties: readonly string[];
  readonly neverReady: readonly string[];
}

async function conduct({ system, guessed }: Pupil, { signal, onProgress }: Onlooker): Promise<Findings> {
  const cluster = new Cluster(await createBackend(system.backend));
  // Lines are only gathered here, so none is ruled on.
  const rig = assembleRig(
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
  const episode = new Episode(rig, new IterationDraws(new SeededDraws("learn"), 0, "boot"), signal);
  rig.episode = episode;
  const notebook = new Notebook(rig);
  const experiment = new Experiment(episode, notebook, guessed, onProgress);
  cluster.on("note", onProgress);
  try {
    await cluster.open(signal);
    await rig.roster.reset();
    const outcome = await episode.play(() => experiment.run());
    signal.throwIfAborted();
    const [trouble] = [...(outcome?.findings ?? []), ...(outcome?.errors ?? [])];
    if (trouble) {
      const hint = trouble.message.endsWith(describeExit(0)) ? [FORKS] : [];
      throw new HarnessError([`cannot learn, as ${trouble.message}`, ...trouble.details, ...hint].join("\n"));
    }
    const neverReady = system.roles.flatMap(({ name }) =>
      [...experiment.pace.dependable].some(({ role }) => role === name) ? [] : name,
    );
    return { ...notebook.review(), casualties: [...experiment.casualties], neverReady };
  } finally {
    await cluster.close();
  }
}

function chatterEntries(findings: Findings, { system, data }: Pupil): Entry[] {
  const own = new PatternSet(system.chatter);
  const stretches = findings.stretches.map((one) => ({
    ...one,
    lines: one.lines.filter((line) => own.matching(line).length === 0),
  }));
  const found = findChatter({ ...findings, stretches });
  const value = [...([data.chatter ?? []].flat() as Value[]), ...found];
  return found.length > 0
    ? [{ path: ["chatter"], value, comment: "logged over and over, so no sign of unrest" }]
    : [];
}

export function lessonOf(findings: Findings, pupil: Pupil): Lesson {
  const { system, data, hasRoles, guessed } = pupil;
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
    entries: [...facts, ...signals, ...chatterEntries(findings, pupil), ...timeout],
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
export async function learn(pupil: Pupil, onlooker: Onlooker): Promise<Lesson> {
  return lessonOf(await conduct(pupil, onlooker), pupil);
}
