// What the counters cost a program that does nothing but compute.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { medians, quantile, timeCommand } from "../measure.js";
import { BIN } from "./findings.js";
import { install } from "./install.js";

const SUBJECT = fileURLToPath(new URL("overhead-subject.js", import.meta.url));
const PACKAGES = { marked: ["18.4.4", "lib/marked.umd.js"], acorn: ["8.19.2", "dist/acorn.js"] } as const;
const [ROUNDS, WARM_UP, PROCESSES] = [80, 20, 5];

export async function overheadBench(scratch: string, schemes: readonly string[]): Promise<void> {
  install(scratch, Object.fromEntries(Object.entries(PACKAGES).map(([name, [version]]) => [name, version])));
  process.chdir(scratch);
  for (const scheme of schemes.length > 0 ? schemes : ["branches"])
    for (const [name, [version, file]] of Object.entries(PACKAGES)) {
      const code = readFileSync(`node_modules/${name}/${file}`, "utf8");
      // With texts that differ, the two share no compiled code.
      for (const copy of ["plain", "counted"]) writeFileSync(`${copy}.cjs`, `${code}\n// ${copy}\n`);
      const counting = [
        BIN,
        "instrument",
        "--schemes",
        scheme,
        "--reports",
        "reports",
        "--include",
        "counted.cjs",
        "--",
        process.execPath,
      ];
      const run = (before: readonly string[], rounds: number, ...copies: string[]) =>
        timeCommand(process.execPath, [...before, SUBJECT, name, `${rounds}`, ...copies]);
      const ratios: number[] = [];
      for (let turn = 0; turn < PROCESSES; turn++) {
        const times: [number, number][] = JSON.parse(
          (await run(counting, ROUNDS, "plain.cjs", "counted.cjs")).output,
        );
        const total = (copy: 0 | 1): number =>
          times.slice(WARM_UP).reduce((sum, pair) => sum + pair[copy], 0);
        ratios.push(total(1) / total(0));
      }
      const { plain, counted } = await medians(PROCESSES, {
        plain: async () => (await run([], 1, "plain.cjs")).seconds,
        counted: async () => (await run(counting, 1, "counted.cjs")).seconds,
      });
      const [low, ratio, high] = [0, 0.5, 1].map((share) => quantile(ratios, share).toFixed(2));
      console.log(
        `${scheme} on ${name} ${version}: ${ratio}× (from ${low} to ${high}), and ${(counted - plain).toFixed(2)} s once for each run`,
      );
    }
}
