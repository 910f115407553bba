// The benchmarks and studies of bug isolation. docs/measurements.md has their results.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { demoStudy } from "./demo.js";
import { overheadBench } from "./overhead.js";
import { packageStudy } from "./packages.js";
import { rankingBench } from "./ranking.js";
import { suiteStudy } from "./suites.js";

const PARTS = new Map([
  ["overhead", overheadBench],
  ["ranking", rankingBench],
  ["suites", suiteStudy],
  ["packages", packageStudy],
  ["demo", demoStudy],
]);

const [name = "", ...words] = process.argv.slice(2);
const part = PARTS.get(name);
if (!part) {
  console.error(`name one of: ${[...PARTS.keys()].join(", ")}`);
  process.exit(2);
}
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "monkey-isolation-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
await part(scratch, words);
