// Whether playbacks are stable, and whether a failure that strikes one time in three comes back every time.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { playBack } from "../src/tools/capture/playback.js";
import { capturesIn } from "../src/tools/capture/suite.js";
import { captureAllLives, MONKEY, runToEnd, SUBJECTS } from "./capture-subjects.js";

export const COMPLAINT = "ERROR: the outbox was saved twice";
export const DEMO_HUNT =
  "run demo --set bug=one-in-three --set beat=100 --sequence isolate,restart --until-fail --capture --out run".split(
    " ",
  );

async function isStable(file: string, node: string): Promise<boolean> {
  const out = `${file}.copy`;
  const { outcome } = await playBack(file, { out, node, isQuiet: true });
  const isSame = outcome.kind === "end" && readFileSync(out).equals(readFileSync(file));
  if (!isSame) console.error(`${file} is not stable: ${JSON.stringify(outcome)}`);
  return isSame;
}

async function count(tries: number, attempt: () => Promise<boolean>): Promise<string> {
  let good = 0;
  for (let done = 0; done < tries; done++) good += Number(await attempt());
  if (good < tries) process.exitCode = 1;
  return `${good} of ${tries}`;
}

/** Each try is a new capture. */
export async function subjectsStable(folder: string, node: string, tries: number): Promise<string[][]> {
  const rows: string[][] = [];
  for (const [name, subject] of Object.entries(SUBJECTS)) {
    const attempt = async (): Promise<boolean> => {
      const file = join(mkdtempSync(join(folder, "try-")), "life.capture");
      await subject(node, file);
      return isStable(file, node);
    };
    rows.push([`stable: ${name}`, await count(tries, attempt)]);
  }
  return rows;
}

export async function demoStable(folder: string, node: string, tries: number): Promise<string[][]> {
  const only = "{crash,crash-leader,isolate,split-brain,restart,pause}";
  const lives = await captureAllLives(node, mkdtempSync(join(folder, "demo-")), [
    "--iterations",
    "50",
    "--only",
    only,
  ]);
  const attempt = async (): Promise<boolean> => {
    let areStable = true;
    for (const file of lives) areStable &&= await isStable(file, node);
    return areStable;
  };
  return [[`stable: all ${lives.length} lives of 50 tests of demo`, await count(tries, attempt)]];
}

export async function failureRepeats(folder: string, node: string, tries: number): Promise<string[][]> {
  const cwd = mkdtempSync(join(folder, "failure-"));
  await runToEnd([...MONKEY, ...DEMO_HUNT], cwd, {
    PATH: `${join(node, "..")}:${process.env.PATH}`,
  });
  const file = capturesIn(cwd).find((path) => readFileSync(path, "utf8").includes(COMPLAINT));
  if (!file) throw new Error("no capture holds the failure");
  const cured = join(cwd, "cured");
  writeFileSync(cured, readFileSync(file, "utf8").replace("one-in-three,none", "none,none"));
  const plays = (path: string, expected: number, said: RegExp) => async (): Promise<boolean> => {
    const { status, stderr } = await runToEnd([...MONKEY, "playback", path, "--node", node], cwd);
    return status === expected && said.test(stderr);
  };
  return [
    ["one-in-three strikes in playback", await count(tries, plays(file, 0, new RegExp(`^${COMPLAINT}`)))],
    [
      "switched off, it stops at the bug's first call",
      await count(tries, plays(cured, 1, /expected +> fs.existsSync\(".*\/one-in-three"\)/)),
    ],
  ];
}
