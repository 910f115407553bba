// Runs the tests: all of them, or those whose path holds one of the words given.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

const words = process.argv.slice(2);
const files = readdirSync("test", { recursive: true })
  .map((file) => `test/${file}`)
  .filter(
    (file) => file.endsWith(".test.ts") && (words.length === 0 || words.some((word) => file.includes(word))),
  )
  .sort();
if (files.length === 0) {
  console.error(`no test file's path holds ${words.join(" or ")}`);
  process.exit(2);
}
// Most tests wait on real clusters' timers, so three files at once fit on any machine.
const flags = [
  "--import",
  "tsx",
  "--test",
  "--test-concurrency=3",
  "--test-timeout=1200000",
  "--test-reporter=spec",
];
process.exit(spawnSync(process.execPath, [...flags, ...files], { stdio: "inherit" }).status ?? 1);
