// Measures capture and playback.
// Usage: npm run bench:capture -- [--node BINARY] [--tries N] [stable] [demo] [failure] [idle] [cost] [memory]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { alignColumns } from "../src/report/table.js";
import { footprint, idleMinute, throughput } from "./capture-cost.js";
import { demoStable, failureRepeats, subjectsStable } from "./capture-stability.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { node: { type: "string", default: process.execPath }, tries: { type: "string", default: "20" } },
});
const [node, tries] = [resolve(values.node), Number(values.tries)];
const folder = mkdtempSync(join(tmpdir(), "monkey-bench-"));
process
  .on("exit", () => rmSync(folder, { recursive: true, force: true }))
  .on("SIGINT", () => process.exit(130));

const whole = (number: number): string => Math.round(number).toLocaleString("en");

async function costRows(kind: string, requests: number): Promise<string[][]> {
  const { plain, captured, ratio } = await throughput(folder, kind, requests);
  const titles = [
    ["perSecond", "requests a second"],
    ["perBusySecond", "requests a processor second"],
  ] as const;
  return titles.map(([key, title]) => [
    `${kind}: ${title}`,
    `${whole(captured[key])} against ${whole(plain[key])}: costs ${whole(100 * (1 - ratio[key]))}%, target at most 20%`,
  ]);
}

const parts: Readonly<Record<string, () => Promise<string[][]>>> = {
  stable: () => subjectsStable(folder, node, tries),
  demo: () => demoStable(folder, node, tries),
  failure: () => failureRepeats(folder, node, tries),
  async idle() {
    const { ran, played } = await idleMinute(folder);
    return [
      [
        "an idle minute",
        `${played.toFixed(2)} s against ${ran.toFixed(1)} s: ${whole(ran / played)} times faster, target 50`,
      ],
    ];
  },
  cost: async () => [...(await costRows("node:http", 10_000)), ...(await costRows("express", 3000))],
  async memory() {
    const rows: string[][] = [];
    for (const requests of [20_000, 200_000]) {
      const { fileMb, captureMb, playbackMb } = await footprint(folder, requests);
      rows.push([
        `${whole(requests)} requests, ${whole(fileMb)} MB`,
        `capture ${whole(captureMb)} MB, playback ${whole(playbackMb)} MB`,
      ]);
    }
    return rows;
  },
};

if (!(tries >= 1) || positionals.some((name) => !Object.hasOwn(parts, name))) {
  console.error(`bench: --tries takes a number, and the parts are: ${Object.keys(parts).join(", ")}.`);
  process.exit(2);
}
for (const [name, part] of Object.entries(parts))
  if (positionals.length === 0 || positionals.includes(name))
    console.log(alignColumns(await part()).join("\n"));
