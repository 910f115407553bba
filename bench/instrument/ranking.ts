// How the time and the memory of `explain` grow with the number of reports.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { xorshift } from "../../src/tools/instrument/countdown.js";
import { buildIdOf } from "../../src/triage/explain/feedback/build-id.js";
import { buildPath, buildsPath, reportPath } from "../../src/triage/explain/feedback/folder.js";
import { type Build, FEEDBACK_FORMAT, type Report } from "../../src/triage/explain/feedback/sites.js";
import { BIN } from "./findings.js";

const [FILES, SITES_EACH, BUGS] = [100, 1000, 5];
const SIZES = [3000, 30_000];
const USAGE =
  'data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))';

/** The first site of each of the first few files is a bug, which strikes one run in 25 and mostly fails it. */
function writeReports(folder: string, count: number, trueEach: number): void {
  mkdirSync(buildsPath(folder), { recursive: true });
  const ids = Array.from({ length: FILES }, (_, file) => {
    const sites = Array.from(
      { length: SITES_EACH },
      (_, at) => ({ kind: "branch", source: 0, line: at + 1, text: `c${at}` }) as const,
    );
    const json = JSON.stringify({
      format: FEEDBACK_FORMAT,
      sources: [{ file: `f${file}.js`, lines: {} }],
      sites,
    } satisfies Build);
    writeFileSync(buildPath(folder, buildIdOf(json)), json);
    return buildIdOf(json);
  });
  const [random, meanGap] = [xorshift(count), (2 * FILES * SITES_EACH) / trueEach];
  for (let run = 0; run < count; run++) {
    const struck = ids.map((_, file) => file < BUGS && random() < 0.04);
    const counts = ids.map((id, file) => {
      const counted = [struck[file] ? 0 : 1, 1];
      for (let counter = 1; ; ) {
        counter += 1 + Math.floor(random() * (2 * meanGap - 1));
        if (counter >= 2 * SITES_EACH) return [id, counted];
        counted.push(counter, 1 + Math.floor(random() * 9));
      }
    });
    const outcome = struck.includes(true) && random() < 0.9 ? "fail" : "pass";
    const report: Report = {
      format: FEEDBACK_FORMAT,
      outcome,
      sample: 100,
      counts: Object.fromEntries(counts),
    };
    writeFileSync(reportPath(folder, run), JSON.stringify(report));
  }
}

export async function rankingBench(scratch: string, [trueEach = "4000"]: readonly string[]): Promise<void> {
  const [few = 0, many = 0] = SIZES.map((count) => {
    const folder = join(scratch, `${count}`);
    writeReports(folder, count, Number(trueEach));
    const startedAt = performance.now();
    const { stdout, stderr } = spawnSync(
      process.execPath,
      ["--import", USAGE, BIN, "explain", folder, "--json"],
      { encoding: "utf8" },
    );
    const seconds = (performance.now() - startedAt) / 1000;
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr);
    const lines = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const found = lines.filter(({ line }) => line === 1).length;
    const cpu = (userCPUTime + systemCPUTime) / 1e6;
    console.log(
      `${count} reports, each with about ${trueEach} of ${2 * FILES * SITES_EACH} predicates true: ${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, ${Math.round((maxRSS * 1024) / 1e6)} MB; ${found} of ${BUGS} bugs, and ${lines.length - found} other causes`,
    );
    return cpu;
  });
  console.log(`ten times the reports take ${(many / few).toFixed(1)} times the CPU time`);
}
