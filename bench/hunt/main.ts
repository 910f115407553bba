// `npm run hunt -- [bugs] [controls] [current] [--only TARGET]... [--without BUG]... [--seed S]... [--strategy NAME]... [--duration 20m]
// [--shrink] [--jobs 1] [--out DIR]`. Runs that `--out` has already are read, and not repeated.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { sleep } from "../../src/base/deadline.js";
import { folderAt } from "../../src/journal/run-folder.js";
import { alignColumns } from "../../src/report/table.js";
import { readShrunk } from "../../src/triage/shrink/result.js";
import { quantile } from "../measure.js";
import { inParallel, monkey } from "../monkey.js";
import { type Find, findsIn } from "./finds.js";
import { systemWords } from "./releases.js";
import { AFFECTED, type Bug, CONTROLS, CURRENT, type Target } from "./targets.js";

const LOOK_MS = 5000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", multiple: true },
    without: { type: "string", multiple: true, default: [] },
    seed: { type: "string", multiple: true, default: ["1", "2", "3"] },
    strategy: { type: "string", multiple: true, default: ["guided"] },
    duration: { type: "string" },
    shrink: { type: "boolean" },
    jobs: { type: "string", default: "1" },
    out: { type: "string", default: `logs/hunt-${Date.now()}` },
  },
});
const parts = positionals.length > 0 ? positionals : ["bugs", "controls"];
const asked = (part: string, targets: readonly Target[]): Target[] =>
  targets
    .filter(({ name }) => parts.includes(part) && (values.only?.includes(name) ?? true))
    .map((target) => ({
      ...target,
      bugs: target.bugs.filter(({ name }) => !values.without.some((word) => name.includes(word))),
    }));

interface Run {
  readonly target: Target;
  readonly strategy: string;
  readonly seed: string;
  readonly duration: string;
  /** Whether it ends once it has shown all of its bugs. */
  readonly endsEarly: boolean;
}

function pathOf({ target, strategy, seed }: Run): string {
  return join(values.out, `${target.name}-${target.command ?? strategy}-${seed}`);
}

async function play(run: Run): Promise<void> {
  const { target, strategy, seed, duration, endsEarly } = run;
  const path = pathOf(run);
  if (existsSync(path)) return;
  const args = [
    ...[target.command ?? "run", ...systemWords(target, values.out), ...(target.flags ?? [])],
    ...(target.command ? [] : ["--strategy", strategy]),
    ...["--seed", seed, "--duration", duration, "--out", path],
  ];
  const [enough, over] = [new AbortController(), new AbortController()];
  const watch = async (): Promise<void> => {
    do await sleep(LOOK_MS, over.signal);
    while (!endsEarly || (await findsIn(path, target.bugs))[0].size < target.bugs.length);
    enough.abort();
  };
  watch().catch((error: unknown) => over.signal.aborted || console.error(error));
  await monkey(args, enough.signal).finally(() => over.abort());
  if (!existsSync(path)) throw new Error(`this run did not begin: fuzzy-monkey ${args.join(" ")}`);
  console.error(`${path}: ${(await findsIn(path, target.bugs))[0].size} of ${target.bugs.length} bugs`);
}

/** The first run that showed the bug is shrunk. */
async function shrunkText(found: readonly (readonly [Run, Find | undefined])[]): Promise<string> {
  const [run, find] = found.find(([, one]) => one) ?? [];
  if (!run || !find) return "";
  const path = pathOf(run);
  const result = (): ReturnType<typeof readShrunk>[number] | undefined =>
    readShrunk(folderAt(path)).find(({ test }) => test?.file.startsWith(`shrunk/${find.number}/`));
  if (values.shrink && !result()) await monkey(["shrink", path, "--failure", `${find.number}`]);
  const shrunk = result();
  return shrunk ? `${shrunk.sequence} fails ${shrunk.failed} of ${shrunk.tried}` : "";
}

async function rowOf(bug: Bug, runs: readonly Run[]): Promise<string[]> {
  const found = await Promise.all(
    runs.map(async (run) => [run, (await findsIn(pathOf(run), [bug]))[0].get(bug)] as const),
  );
  const cells = values.strategy.flatMap((strategy) => {
    const minutes = found.flatMap(([run, find]) =>
      run.strategy === strategy ? (find?.minutes ?? Number.POSITIVE_INFINITY) : [],
    );
    const shown = (one: number): string => (Number.isFinite(one) ? one.toFixed(1) : "-");
    return [minutes.map(shown).join(" "), shown(quantile(minutes, 0.5))];
  });
  return [bug.name, ...cells, await shrunkText(found)];
}

async function verdictRowOf(run: Run): Promise<string[]> {
  const [finds, { summary }] = await findsIn(pathOf(run), run.target.bugs);
  const { verdict, iterations, failed, known, errors } = summary;
  const counts = `${iterations} tests: ${failed} failed, ${known} known, ${errors} without a verdict`;
  return [run.target.name, verdict, counts, [...finds.keys()].map(({ name }) => `shows ${name}`).join("; ")];
}

const affected = asked("bugs", AFFECTED);
const duration = values.duration ?? "20m";
const hunts = values.seed.flatMap((seed) =>
  values.strategy.flatMap((strategy) =>
    affected.map((target): Run => ({ target, strategy, seed, duration, endsEarly: true })),
  ),
);
const whole = { strategy: values.strategy[0] ?? "", seed: values.seed[0] ?? "", endsEarly: false };
const others: Run[] = [
  ...asked("controls", CONTROLS).map((target) => ({ ...whole, target, duration })),
  ...asked("current", CURRENT).map((target) => ({ ...whole, target, duration: values.duration ?? "1h" })),
];
mkdirSync(values.out, { recursive: true });
await inParallel([...hunts, ...others], Number(values.jobs), play);

const bugs = affected.flatMap((target) => target.bugs.map((bug) => ({ bug, target })));
const rows = await inParallel(bugs, Number(values.jobs), ({ bug, target }) =>
  rowOf(
    bug,
    hunts.filter((run) => run.target === target),
  ),
);
const head = ["bug", ...values.strategy.flatMap((name) => [`minutes, ${name}`, "median"]), "shrunk to"];
if (rows.length > 0) console.log(alignColumns([head, ...rows]).join("\n"));
console.log(alignColumns(await Promise.all(others.map(verdictRowOf))).join("\n"));
