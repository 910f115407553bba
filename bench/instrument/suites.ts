// The tests that two packages ship, with counters in the package and in its tests.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { explainFolders } from "../../src/triage/explain/feedback/explain-reports.js";
import { BIN } from "./findings.js";
import { install } from "./install.js";

const SUBJECTS = { minimist: "1.2.8", qs: "6.17.2" };
const THEIR_TOOLS = {
  ...{
    tape: "5",
    "es-value-fixtures": "1",
    "for-each": "0.3",
    "has-bigints": "1",
    "has-override-mistake": "1",
  },
  ...{ "has-property-descriptors": "1", "has-proto": "1", "has-symbols": "1", "iconv-lite": "0.5" },
  ...{ "mock-property": "1", "object-inspect": "1", "safer-buffer": "2" },
};

export async function suiteStudy(scratch: string): Promise<void> {
  install(scratch, { ...SUBJECTS, ...THEIR_TOOLS });
  for (const [name, version] of Object.entries(SUBJECTS)) {
    const tests = [join(scratch, "node_modules/tape/bin/tape"), "test/**/*.js"];
    const run = (...args: string[]) =>
      spawnSync(process.execPath, args, { cwd: join(scratch, "node_modules", name), encoding: "utf8" });
    const plain = run(...tests);
    for (const sample of ["1", "100"]) {
      const reports = join(scratch, `${name}-${sample}`);
      const { status, stdout, stderr } = run(
        BIN,
        "instrument",
        "--sample",
        sample,
        "--reports",
        reports,
        "--",
        process.execPath,
        ...tests,
      );
      const isSame = stdout === plain.stdout && stderr === plain.stderr;
      const passed = `${/^# pass +(\d+)/m.exec(stdout)?.[1]} of ${/^# tests +(\d+)/m.exec(stdout)?.[1]} assertions pass`;
      const { predicates } = explainFolders([reports]);
      console.log(
        `${name} ${version}, --sample ${sample}: ${passed}, over ${predicates} predicates; the output is ${isSame ? "the same" : "DIFFERENT"}`,
      );
      if (status !== 0 || !isSame || predicates === 0) process.exitCode = 1;
    }
  }
}
