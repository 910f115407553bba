// A night in small: `npm run soak -- [--tests 3000] [--kills 0] [--seed S] [--backend local] [--workload none]`.
// It runs the command line on the demo, kills its controller at drawn moments and resumes it, and reads its memory.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import seedrandom from "seedrandom";
import { dockerClusters } from "../src/backends/docker/cleanup/removal.js";
import { poll, sleep } from "../src/base/deadline.js";
import { packageFile } from "../src/base/package-files.js";
import { allPids, procFile } from "../src/base/proc.js";
import { pidOf } from "../src/base/process-identity.js";
import type { Summary } from "../src/journal/summary.js";
import { quantile } from "./measure.js";

const CLEAN_LIMIT_MS = 15_000;
/** A kill comes up to so long after a drawn test has ended, or after a drawn start of the controller. */
const MOST_DELAY_MS = 3000;
const SHARE_AT_START = 0.2;
/** Memory is the median of so many readings, one after each test, since the collector makes it swing. */
const READINGS = 50;
const MOST_GROWTH = 1.2;

const text = (fallback: string): { type: "string"; default: string } => ({
  type: "string",
  default: fallback,
});
const { values } = parseArgs({
  options: {
    tests: text("3000"),
    kills: text("0"),
    seed: text("soak"),
    backend: text("local"),
    workload: text("none"),
    out: text(`logs/soak-${Date.now()}`),
  },
});
const [tests, random] = [Number(values.tests), seedrandom(values.seed)];
const killsAfter = Array.from(
  { length: Number(values.kills) },
  () => 1 + Math.floor(random() * (tests - 10)),
).sort((a, b) => a - b);
const [bin, tmp] = [packageFile("bin/fuzzy-monkey.js"), mkdtempSync(join(tmpdir(), "soak-"))];
const [megabytes, cleanMs, complaints] = [new Map<number, number>(), [] as number[], [] as string[]];

async function leftovers({ pid }: ChildProcess): Promise<string[]> {
  const clusters = values.backend === "docker" ? await dockerClusters(console.error) : [];
  return [
    ...allPids()
      .filter((any) => procFile(any, "environ").includes(`TMPDIR=${tmp}\0`))
      .map((any) => procFile(any, "cmdline")),
    ...readdirSync(tmp),
    ...clusters.flatMap(({ owner, runId }) => (pidOf(owner) === pid ? runId : [])),
  ];
}

/** Runs one controller. Returns whether it was killed. */
async function runController(): Promise<boolean> {
  const isResumed = existsSync(values.out);
  const args = isResumed
    ? ["--resume", values.out]
    : [
        "demo",
        "--iterations",
        values.tests,
        "--seed",
        values.seed,
        "--backend",
        values.backend,
        "--set",
        `workload=${values.workload}`,
        "--out",
        values.out,
      ];
  const child = spawn(process.execPath, [bin, "run", ...args], {
    env: { ...process.env, TMPDIR: tmp },
    stdio: ["ignore", "pipe", "inherit"],
  });
  let isDoomed = false;
  const doom = (): void => {
    isDoomed = true;
    killsAfter.shift();
    void sleep(random() * MOST_DELAY_MS).then(() => child.kill("SIGKILL"));
  };
  if (isResumed && killsAfter.length > 0 && random() < SHARE_AT_START) doom();
  createInterface({ input: child.stdout }).on("line", (line) => {
    const done = Number(/^ *(\d+) {2}\w/.exec(line)?.[1]);
    if (!done) return;
    const kilobytes = /VmRSS:\s*(\d+)/.exec(procFile(child.pid ?? 0, "status"))?.[1];
    if (kilobytes) megabytes.set(done, Number(kilobytes) / 1024);
    if (done % 100 === 0) console.log(`${done} tests, ${megabytes.get(done)?.toFixed(0)} MB`);
    if (!isDoomed && done >= (killsAfter[0] ?? Number.POSITIVE_INFINITY)) doom();
  });
  const [, signal] = await once(child, "exit");
  const endedAt = performance.now();
  if (!(await poll(async () => (await leftovers(child)).length === 0, CLEAN_LIMIT_MS)))
    complaints.push(`left behind: ${(await leftovers(child)).join(", ")}`);
  if (!signal) return false;
  cleanMs.push(performance.now() - endedAt);
  const report = spawnSync(process.execPath, [bin, "report", values.out], { encoding: "utf8" });
  if (report.status !== 0 || !report.stdout.includes("INTERRUPTED"))
    complaints.push(`report: ${report.stdout}${report.stderr}`);
  return true;
}

function memoryAt(test: number): number {
  return quantile(
    [...megabytes].flatMap(([done, size]) => (done > test - READINGS && done <= test ? size : [])),
    0.5,
  );
}

while (await runController());
rmdirSync(tmp);
const summary = JSON.parse(readFileSync(join(values.out, "summary.json"), "utf8")) as Summary;
console.log(
  `${summary.verdict}: ${summary.passed} passed, ${summary.failed} failed, ${summary.errors} errors, ${summary.skipped} skipped, in ${values.out}`,
);
if (summary.verdict !== "pass" || summary.iterations !== tests)
  complaints.push("the run did not pass all its tests");
if (cleanMs.length > 0)
  console.log(
    `${cleanMs.length} kills; nothing was left after at most ${Math.max(...cleanMs).toFixed(0)} ms`,
  );
else {
  const [early, late] = [memoryAt(Math.ceil(tests / 10)), memoryAt(tests)];
  console.log(`memory: ${early.toFixed(1)} MB a tenth of the way, ${late.toFixed(1)} MB at the end`);
  if (late > early * MOST_GROWTH) complaints.push("the memory grew by more than a fifth");
}
for (const complaint of complaints) console.error(complaint);
process.exitCode = complaints.length > 0 ? 1 : 0;
