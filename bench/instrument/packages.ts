// Sees whether `explain` names the lines that the fix of each bug changed. A run is one input, in a context of its own.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Context, compileFunction, createContext } from "node:vm";
import seedrandom from "seedrandom";
import { Countdown } from "../../src/tools/instrument/countdown.js";
import { allot, countsIn, newMemory } from "../../src/tools/instrument/preload/memory.js";
import { probesFor } from "../../src/tools/instrument/preload/probes.js";
import { COUNTERS, PROBES } from "../../src/tools/instrument/rewrite/names.js";
import { rewrite } from "../../src/tools/instrument/rewrite/rewrite.js";
import { buildIdOf } from "../../src/triage/explain/feedback/build-id.js";
import { buildPath, buildsPath, reportPath } from "../../src/triage/explain/feedback/folder.js";
import { FEEDBACK_FORMAT, type Report, SCHEMES } from "../../src/triage/explain/feedback/sites.js";
import { judge } from "./findings.js";
import { install } from "./install.js";
import { type Chance, PACKAGE_BUGS, type PackageBug, type Subject } from "./package-bugs.js";

const RUNS = 500;

function load(path: string, context: Context, codeOf: (path: string) => string): unknown {
  const [module, outer] = [{ exports: {} }, createRequire(path)];
  const require = (name: string): unknown =>
    name.startsWith(".") ? load(outer.resolve(name), context, codeOf) : outer(name);
  compileFunction(codeOf(path), ["module", "exports", "require"], { parsingContext: context })(
    module,
    module.exports,
    require,
  );
  return module.exports;
}

function answerOf({ use }: PackageBug, subject: unknown, seed: number): unknown {
  const random = seedrandom(`${seed}`);
  const chance: Chance = {
    pick: (...items) => items[Math.floor(random() * items.length)] as (typeof items)[number],
    some: (most, make) => Array.from({ length: 1 + Math.floor(random() * most) }, make),
  };
  try {
    return use(subject as Subject, chance);
  } catch {
    return "it throws";
  }
}

/** A run fails if the buggy version answers otherwise than the fixed one. Returns how many do. */
function writeReports(bug: PackageBug, scratch: string, folder: string): number {
  const [buggy = "", fixed = ""] = bug.versions.map((one) =>
    createRequire(`${scratch}/`).resolve(`${bug.name}-${one}`),
  );
  const [memory, codes] = [newMemory(), new Map<string, string>()];
  const plain = (path: string): string => readFileSync(path, "utf8");
  const counted = (path: string): string => {
    const nameOf = (): string => relative(join(scratch, "node_modules"), path);
    const result = codes.has(path)
      ? undefined
      : rewrite({ path, code: plain(path), isModule: false }, SCHEMES, nameOf);
    if (result) {
      const json = JSON.stringify(result.build);
      writeFileSync(buildPath(folder, buildIdOf(json)), json);
      codes.set(path, result.codeFrom(allot(memory, buildIdOf(json), result.size)));
    }
    return codes.get(path) ?? plain(path);
  };
  mkdirSync(buildsPath(folder), { recursive: true });
  const probes = probesFor(memory.counters, new Countdown(1, Math.random));
  let failing = 0;
  for (let run = 0; run < RUNS; run++) {
    const context = createContext({ [PROBES]: probes, [COUNTERS]: memory.counters });
    memory.counters.fill(0, 0, memory.next[0]);
    // The fixed one goes first, as the other may spoil prototypes.
    const right = answerOf(bug, load(fixed, context, plain), run);
    const fails = !isDeepStrictEqual(answerOf(bug, load(buggy, context, counted), run), right);
    const report: Report = {
      format: FEEDBACK_FORMAT,
      outcome: fails ? "fail" : "pass",
      sample: 1,
      counts: countsIn(memory),
    };
    writeFileSync(reportPath(folder, run), JSON.stringify(report));
    failing += Number(fails);
  }
  return failing;
}

export async function packageStudy(scratch: string): Promise<void> {
  const aliases = PACKAGE_BUGS.flatMap(({ name, versions }) =>
    versions.map((one) => [`${name}-${one}`, `npm:${name}@${one}`]),
  );
  install(scratch, Object.fromEntries(aliases));
  for (const bug of PACKAGE_BUGS) {
    const buggy = `${bug.name}-${bug.versions[0]}`;
    const failing = writeReports(bug, scratch, join(scratch, buggy));
    const result = judge(
      join(scratch, buggy),
      join(scratch, "node_modules", buggy, bug.defect[0]),
      bug.defect[1],
    );
    console.log(`${buggy}, ${bug.what}: ${failing} of ${RUNS} runs fail; ${result}`);
  }
}
