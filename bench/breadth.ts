// How the harness fares with more clusters, and with larger ones.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type RunOptions, run } from "fuzzy-monkey";
import { stringify } from "yaml";
import { packageFile } from "../src/base/package-files.js";
import { readJournal } from "../src/journal/journal-file.js";

const LIGHT = packageFile("bench/light");
const TESTS_PER_JOB = 20;
const SEQUENCE = ["restart", "crash", "pause", "isolate", "halves"];
/** These need no signal but `ready`. */
const IDLE_SEQUENCE = ["restart", "crash", "hiccup", "restart-in-partition", "halves"];
const ROUNDS = 4;

async function mustPass(options: RunOptions): Promise<void> {
  const { verdict, folder } = await run({ seed: "bench", ...options });
  if (verdict !== "pass") throw new Error(`the run in ${folder} ended as ${verdict}`);
}

/** From the call to the written reports, so the jobs' start and the wait for the slowest count too. */
export async function testsPerMinute(folder: string, jobs: number): Promise<number> {
  const [iterations, startedAt] = [TESTS_PER_JOB * jobs, performance.now()];
  await mustPass({ system: LIGHT, jobs, iterations, sequence: SEQUENCE, out: join(folder, `jobs-${jobs}`) });
  return (60_000 * iterations) / (performance.now() - startedAt);
}

/** The mean time of a test on nodes that do nothing and are not waited for, so that all of it is the harness's. */
export async function ownTimeMs(folder: string, nodes: number): Promise<number> {
  const system = join(folder, `idle-${nodes}`);
  const description = {
    ...{ nodes, start: "echo ready; exec sleep 1000", signals: { ready: "^ready" } },
    ...{ quiet: "1ms", hold: "1ms", gaps: "0ms", aftermath: "0ms", timeout: "60s" },
    audits: [{ name: "has a folder", run: "test -d {dir}", expect: "all" }],
  };
  mkdirSync(system);
  writeFileSync(join(system, "monkey.yaml"), stringify(description));
  const [out, iterations] = [join(system, "run"), ROUNDS * IDLE_SEQUENCE.length];
  await mustPass({ system, sequence: IDLE_SEQUENCE, iterations, out });
  const times: number[] = [];
  for await (const { type, time } of readJournal(join(out, "journal.jsonl")))
    if (type === "iteration" || (times.length === 0 && type === "begin")) times.push(Date.parse(time));
  return ((times.at(-1) ?? 0) - (times[0] ?? 0)) / iterations;
}
