// The lines of the example that ordinary orders run, and those that the copies add, by V8's block coverage.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../src/base/package-files.js";
import { savedStatus } from "../../src/tools/field/status.js";
import { load } from "../capture-cost.js";
import { ORDER, startShop, validating } from "./shop.js";

const FILES = ["shop.js", "server.js"];
const ORDERS = 32;
const ENOUGH_VALIDATIONS = 2;
// The copies give their coverage as their view, and the live process writes its own as it ends.
const PROBE = `const session = new (require("node:inspector").Session)();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
function take() {
  let scripts;
  session.post("Profiler.takePreciseCoverage", (_, { result }) => { scripts = result.filter(({ url }) => url.includes("/examples/")); });
  return scripts;
}
const runtime = globalThis[Symbol.for("fuzzy-monkey.field.1")];
const desire = runtime.desireSnapshot.bind(runtime);
runtime.desireSnapshot = (name) => desire(name, take);
process.on("SIGTERM", () => { require("node:fs").writeFileSync("live.jsonl", JSON.stringify(take())); process.exit(); });`;
const COLLECTOR = `import { appendFileSync } from "node:fs";
export default async function walk(state) {
  appendFileSync("copies.jsonl", JSON.stringify(state.view) + "\\n");
  for (const choice of state.getCurrentChoices()) await walk((await state.proceedWithChoice(choice)).state);
}`;

interface Script {
  readonly url: string;
  readonly functions: readonly {
    ranges: readonly { startOffset: number; endOffset: number; count: number }[];
  }[];
}

/** Where each line starts that has more than a comment or brackets. */
function codeLines(file: string): number[] {
  const source = readFileSync(packageFile("examples/field", file), "utf8");
  return [...source.matchAll(/(?<=^ *)(?![ /*])(?=.*\w)/gm)].map(({ index }) => index);
}

function hasRun({ functions }: Script, offset: number): boolean {
  const around = functions
    .flatMap(({ ranges }) => ranges)
    .filter((one) => one.startOffset <= offset && offset < one.endOffset);
  const [innermost] = around.sort((a, b) => a.endOffset - a.startOffset - (b.endOffset - b.startOffset));
  return (innermost?.count ?? 0) > 0;
}

export async function coverage(folder: string): Promise<string[][]> {
  const [out, probe, collector] = [
    join(folder, "coverage"),
    join(folder, "probe.cjs"),
    join(folder, "collector.mjs"),
  ];
  writeFileSync(probe, PROBE);
  writeFileSync(collector, COLLECTOR);
  const flags = ["--strategy", collector, "--interval", "0s", "--cpu", "100%", "--busy", "100%"];
  const server = await startShop(folder, validating(out, ...flags), ["--require", probe]);
  for (
    let status = savedStatus(out);
    (status?.validations ?? 0) < ENOUGH_VALIDATIONS;
    status = savedStatus(out)
  ) {
    if (status?.lastTrouble) throw new Error(status.lastTrouble);
    await load(server.ports[0], ORDERS, ORDER);
  }
  await server.stop();
  const read = (name: string): Script[] =>
    readFileSync(join(folder, name), "utf8")
      .trim()
      .split("\n")
      .flatMap((line) => JSON.parse(line));
  const covered = (scripts: readonly Script[]): number =>
    FILES.flatMap((file) =>
      codeLines(file).filter((at) => scripts.some((one) => one.url.endsWith(`/${file}`) && hasRun(one, at))),
    ).length;
  const total = FILES.flatMap(codeLines).length;
  const [live, both] = [
    covered(read("live.jsonl")),
    covered([...read("live.jsonl"), ...read("copies.jsonl")]),
  ];
  const row = (title: string, lines: number): string[] => [
    title,
    `${lines} of ${total}`,
    `${((100 * lines) / total).toFixed(1)}%`,
  ];
  return [
    row("lines that orders run", live),
    row("with validation", both),
    row("added (the paper: 14.48%)", both - live),
  ];
}
