// Measures field validation on the example shop.
// Usage: npm run bench:field -- [throughput] [pause] [coverage]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { alignColumns } from "../../src/report/table.js";
import { coverage } from "./coverage.js";
import { pauses } from "./pause.js";
import { throughput } from "./throughput.js";

const parts = new Map(Object.entries({ throughput, pause: pauses, coverage }));
const wanted = process.argv.slice(2);
if (wanted.some((name) => !parts.has(name))) {
  console.error(`bench: the parts are: ${[...parts.keys()].join(", ")}.`);
  process.exit(2);
}
const folder = mkdtempSync(join(tmpdir(), "monkey-bench-"));
process
  .on("exit", () => rmSync(folder, { recursive: true, force: true }))
  .on("SIGINT", () => process.exit(130));
for (const [name, part] of parts)
  if (wanted.length === 0 || wanted.includes(name)) console.log(alignColumns(await part(folder)).join("\n"));
