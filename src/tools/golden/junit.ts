import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { HarnessError, messageOf } from "../../base/errors.js";
import { requireReplaceable } from "../../base/output-file.js";
import { type JunitCase, junitDocument } from "../../report/junit.js";
import type { GoldenResult } from "./result.js";

const FORMAT = 1;

export function requireJunitPlace(file: string): void {
  requireReplaceable(
    file,
    "an earlier JUnit report of golden",
    /^<\?xml .*<properties><property name="format"/s,
  );
}

export function writeJunit(file: string, { name, verdict, sessions, unusedMasks, ms }: GoldenResult): void {
  const cases = sessions.map(({ name, ms, verdict, message = "", details }): JunitCase => {
    if (verdict === "pass") return { name, ms };
    const type = { fail: "difference", invalid: "invalid session", error: "harness error" }[verdict];
    return {
      name,
      ms,
      outcome: { tag: verdict === "fail" ? "failure" : "error", type, message, lines: [message, ...details] },
    };
  });
  if (verdict === "interrupted")
    cases.push({
      name: "(run)",
      ms: 0,
      outcome: { tag: "error", type: "harness error", message: "the run was interrupted" },
    });
  const properties = [
    ["format", FORMAT] as const,
    ...unusedMasks.map((label) => ["unused mask", label] as const),
  ];
  requireJunitPlace(file);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      junitDocument({ name, ms, time: new Date(Date.now() - ms).toISOString(), properties, cases }),
    );
  } catch (error) {
    throw new HarnessError(`cannot write ${file}: ${messageOf(error)}`);
  }
}
