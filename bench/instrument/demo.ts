// Plants each of the demo's bugs that has code of its own, and sees whether `explain` names that code.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { packageFile } from "../../src/base/package-files.js";
import { BIN, judge } from "./findings.js";

const TESTS = "restart,pause,kill,isolate-leader,hiccup,reset-connections";
/** For the bugs that those tests would seldom meet. */
const AFTER_PAUSE = ["--sequence", "pause,restart,restart,hiccup"];
/** A run ends once it has so many failures and passes, or after so long. */
const [FAILURES, PASSES, DURATION] = [15, 40, "7m"];

/** Each with the file and the line that does wrong, and what a run needs to meet it at all. */
const BUGS: Readonly<Record<string, readonly [file: string, defect: string, ...flags: string[]]>> = {
  "error-on-rejoin": ["members.mts", "member table already has"],
  "slow-only": ["warm-up.mts", "tookMs > ALLOWED_MS", "--speeds", "mixed", "--set", "beat=200"],
  "at-random": ["main.mts", 'planted("at-random")'],
  "silent-peer": ["members.mts", 'planted("silent-peer")'],
  "late-churn": ["tidying.mts", "pending = setTimeout", ...AFTER_PAUSE],
  "two-owners": ["resource.mts", "const leftMs ="],
  "pause-then-restart": ["checkpoint.mts", "const counted =", ...AFTER_PAUSE, "--set", "beat=200"],
  "lost-write": ["leadership.mts", 'if (planted("lost-write")) resolve', "--set", "workload=register"],
};

/** A node with a tenth of a processor needs more than the demo's 10 s to instrument its files as it starts. */
function patientDemo(scratch: string): string {
  const folder = join(scratch, "patient-demo");
  cpSync(packageFile("systems/demo"), folder, { recursive: true });
  const file = join(folder, "monkey.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace(/^timeout: .*/m, "timeout: 40s"));
  return folder;
}

export async function demoStudy(scratch: string, names: readonly string[]): Promise<void> {
  for (const [bug, [file, defect, ...flags]] of Object.entries(BUGS)) {
    if (names.length > 0 && !names.includes(bug)) continue;
    const out = join(scratch, bug);
    const only = flags.includes("--sequence") ? [] : TESTS.split(",").flatMap((test) => ["--only", test]);
    const system = flags.includes("--speeds") ? patientDemo(scratch) : "demo";
    const args = ["run", system, "--instrument", "--set", `bug=${bug}`, "--seed", "study", "--out", out];
    const run = spawn(process.execPath, [BIN, ...args, "--duration", DURATION, ...only, ...flags], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const ended = once(run, "close");
    const seen = { pass: 0, FAIL: 0 };
    for await (const line of createInterface({ input: run.stdout })) {
      const verdict = /^ +\d+ {2}(pass|FAIL) /.exec(line)?.[1] as keyof typeof seen | undefined;
      if (verdict) seen[verdict]++;
      if (seen.FAIL >= FAILURES && seen.pass >= PASSES && !run.killed) run.kill("SIGINT");
    }
    await ended;
    const { failed, passed } = JSON.parse(readFileSync(join(out, "summary.json"), "utf8"));
    const result = judge(out, packageFile("systems/demo/service", file), defect);
    console.log(`${bug}: ${failed} failing tests and ${passed} passing; ${result}`);
  }
}
