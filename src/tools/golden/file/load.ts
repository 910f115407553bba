import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../../base/errors.js";
import type { Path, Problem, Source } from "../../../base/schema/source.js";
import { parseSource, refuse, sourceOf } from "../../../base/schema/source.js";
import { suggest } from "../../../base/spelling.js";
import { readYaml } from "../../../system/files/yaml-source.js";
import { selects } from "../../../system/selectors.js";
import { type Mask, type Session, SIDES, type Suite, type Timing } from "../model.js";
import { BootReader } from "./boots.js";
import { commentProblems } from "./comments.js";
import { goldenSchema, type WrittenSession, type WrittenSuite } from "./schema.js";
import { preambleProblems, scriptOf } from "./script.js";

const DEFAULT_FILE = "golden.yaml";

function timingOf(session: WrittenSession, suite: WrittenSuite): Timing {
  return {
    bootMs: session.boot ?? suite.boot ?? 10_000,
    idleMs: session.idle ?? suite.idle ?? 5000,
    timeoutMs: session.timeout ?? suite.timeout ?? 30_000,
    maxBytes: session.limit ?? suite.limit ?? 4_000_000,
    quietMs: session.quiet ?? suite.quiet,
    barrierMs: session.barrier ?? suite.barrier,
  };
}

/** Names, masks and time limits are left out: they can change without a new recording. */
function digestOf(script: unknown): string {
  const text = JSON.stringify(script, (key, value) => {
    if (key === "idleMs" || key === "name") return undefined;
    return value instanceof RegExp ? String(value) : value;
  });
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function scopeProblems(masks: readonly Mask[], names: readonly string[], path: Path): Problem[] {
  return masks.flatMap(({ sessions = [] }, at) =>
    sessions
      .filter((name) => !names.includes(name))
      .map((name) => ({
        path: [...path, "masks", at, "sessions"],
        message: `names "${name}", which is not a session. ${suggest(name, names)}`,
      })),
  );
}

function suiteOf(source: Source, folder: string, stem: string): Suite {
  const written = parseSource(source, goldenSchema);
  const here = resolve(folder);
  const names = written.sessions.map(({ name }) => name);
  const boots = new BootReader(written, here);
  const problems = [
    ...preambleProblems(written.preamble, ["preamble"]),
    ...scopeProblems(written.masks, names, []),
  ];
  const sessions = written.sessions.map((session, at): Session => {
    const { name, sanity, exits, args, config } = session;
    const path = ["sessions", at];
    const { clients, steps, problems: own } = scriptOf(session, written);
    problems.push(
      ...own.map((problem) => ({ ...problem, path: [...path, ...problem.path] })),
      ...scopeProblems(session.masks, names, path),
    );
    if (names.indexOf(name) < at) problems.push({ path: [...path, "name"], message: `is "${name}" again.` });
    const ownConfig = boots.config(config?.reference, [...path, "config"])?.content.replaceAll("\r\n", "\n");
    return {
      ...{ name, clients, steps, sanity, exits },
      masks: [...written.masks, ...session.masks],
      timing: timingOf(session, written),
      boots: Object.fromEntries(SIDES.map((side) => [side, boots.boot(side, at)])),
      hasOwnBoot: args !== undefined || config !== undefined || exits !== undefined,
      digest: digestOf([
        clients.map((client) => [client.name, client.preamble]),
        steps,
        exits,
        args?.reference,
        ownConfig,
      ]),
    };
  });
  refuse(source, [...problems, ...boots.problems]);
  const { name = stem, recording = `${stem}.recorded.json` } = written;
  return { name, file: source.file, here, recording: resolve(here, recording), sessions };
}

/** Reads and checks a golden file, a folder's `golden.yaml`, or an object whose paths start at the present folder. */
export function loadSuite(given: unknown): Suite {
  if (typeof given !== "string") return suiteOf(sourceOf("golden", given), ".", "golden");
  const file = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, DEFAULT_FILE) : given;
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${file} does not exist, or is not a file.`);
  const source = readYaml(file);
  const suite = suiteOf(source, dirname(file), basename(file).replace(/\.[^.]*$/, ""));
  refuse(source, commentProblems(source));
  return suite;
}

/** The sessions that these names or globs stand for. Without any, all. */
export function chooseSessions({ sessions, file }: Suite, only: readonly string[] = []): readonly Session[] {
  const isNamed = (selector: string, { name }: Session): boolean =>
    name === selector || selects(selector, { name });
  const idle = only.find((selector) => !sessions.some((session) => isNamed(selector, session)));
  if (idle !== undefined)
    throw new UsageError(
      `${file} has no session "${idle}". ${suggest(
        idle,
        sessions.map(({ name }) => name),
      )}`,
    );
  return only.length === 0
    ? sessions
    : sessions.filter((session) => only.some((one) => isNamed(one, session)));
}
