// `npm run study -- guided|shrink [--real] [--seeds 20] [--bug NAME]... [--only GLOB]... [--jobs 4] [--out DIR]`
// guided: the tests to the first failure under each strategy, on a model of the demo or, with --real, on the demo.
// shrink: what random runs of the demo shrink to.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createBackend } from "../../src/backends/index.js";
import type { Summary } from "../../src/journal/summary.js";
import { alignColumns } from "../../src/report/table.js";
import { parseOptions } from "../../src/run/plan/options.js";
import { planRun } from "../../src/run/plan/plan.js";
import { loadSystem } from "../../src/system/load.js";
import { quantile } from "../measure.js";
import { testsToFailure } from "./model-run.js";
import { inParallel, monkey } from "./monkey.js";

const MOST_TESTS = 3000;
/** The strategy was tuned on the first half, and never on the second. */
const HALVES = {
  tuned: ["pause-then-restart", "three-steps", "one-in-three", "frozen-twice"],
  "held out": ["comeback", "empty-then-frozen", "frozen-witness", "deposed-then-cut"],
};
/** The model has no clients. */
const UNMODELLED = "write-then-crash";
const SHORTEST = { "three-steps": 3, "one-in-three": 2 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    real: { type: "boolean" },
    seeds: { type: "string", default: "20" },
    bug: { type: "string", multiple: true },
    only: { type: "string", multiple: true, default: [] },
    jobs: { type: "string", default: "4" },
    out: { type: "string", default: `logs/study-${Date.now()}` },
  },
});
const seeds = Array.from({ length: Number(values.seeds) }, (_, at) => `study-${at + 1}`);
const isAsked = (bug: string): boolean => values.bug?.includes(bug) ?? true;

async function runUntilFailure(
  bug: string,
  seed: string,
  strategy: string,
): Promise<{ out: string; summary: Summary }> {
  const out = join(values.out, `${bug}-${strategy}-${seed}`);
  const only = values.only.flatMap((glob) => ["--only", glob]);
  const limit = [...only, "--skip", UNMODELLED, "--until-fail", "--iterations", `${MOST_TESTS}`];
  await monkey([
    "run",
    "demo",
    "--set",
    `bug=${bug}`,
    "--seed",
    seed,
    "--strategy",
    strategy,
    ...limit,
    "--out",
    out,
  ]);
  const summary: Summary = JSON.parse(readFileSync(join(out, "summary.json"), "utf8"));
  console.log(`${out}: ${summary.iterations} tests, ${summary.distinct[0]?.signature ?? summary.verdict}`);
  return { out, summary };
}

async function studyGuided(): Promise<void> {
  const system = await loadSystem("demo");
  const { tests } = planRun(
    system,
    (await createBackend("local")).lacks,
    parseOptions({ only: values.only, skip: [UNMODELLED] }),
  );
  const counts = (bug: string, strategy: string): Promise<number[]> =>
    inParallel(seeds, Number(values.jobs), async (seed) =>
      values.real
        ? (await runUntilFailure(bug, seed, strategy)).summary.iterations
        : testsToFailure(tests, bug, seed, strategy === "guided", MOST_TESTS),
    );
  const rows = [["bug", "uniform", "guided", "ratio"]];
  const addRow = (name: string, ...both: readonly number[][]): void => {
    const [uniform = 0, guided = 0] = both.map((all) => quantile(all, 0.5));
    rows.push([name, `${uniform}`, `${guided}`, (guided / uniform).toFixed(2)]);
  };
  const results = new Map<string, readonly [number[], number[]]>();
  const addPooled = (name: string, bugs: readonly string[]): void =>
    addRow(name, ...[0, 1].map((side) => bugs.flatMap((bug) => results.get(bug)?.[side] ?? [])));
  for (const [half, bugs] of Object.entries(HALVES)) {
    for (const bug of bugs.filter(isAsked)) {
      results.set(bug, [await counts(bug, "uniform"), await counts(bug, "guided")]);
      addPooled(bug, [bug]);
    }
    if (bugs.some(isAsked)) addPooled(`all ${half}`, bugs);
  }
  addPooled("all", [...results.keys()]);
  console.log(alignColumns(rows).join("\n"));
}

async function studyShrink(): Promise<void> {
  for (const [bug, shortest] of Object.entries(SHORTEST).filter(([name]) => isAsked(name))) {
    const lengths = await inParallel(seeds, Number(values.jobs), async (seed) => {
      const { out } = await runUntilFailure(bug, seed, "uniform");
      const startedAt = performance.now();
      // What is left to do at that length cannot change it.
      const output = await monkey(["shrink", out, "--json"], new RegExp(`fails with ${shortest} tests`));
      const { sequence, failed } = JSON.parse(output || "{}");
      console.log(`${out}: ${sequence} after ${Math.round((performance.now() - startedAt) / 1000)} s`);
      return failed > 0 ? sequence.length : undefined;
    });
    console.log(
      `${bug}: ${lengths.filter((length) => length === shortest).length} of ${seeds.length} shrank to ${shortest} tests`,
    );
  }
}

const study = { guided: studyGuided, shrink: studyShrink }[positionals[0] ?? ""];
if (study) await study();
else {
  console.error("name a study: guided or shrink");
  process.exitCode = 2;
}
