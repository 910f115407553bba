// What `explain` names, set against where a defect is known to be.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { packageFile } from "../../src/base/package-files.js";

export const BIN = packageFile("bin/fuzzy-monkey.js");
const [NEAR_LINES, TOP] = [5, 3];

interface Found {
  readonly file?: string;
  readonly line: number;
  readonly predicate: string;
}

/** `defect` is text that only the defect's lines have. */
export function judge(folder: string, file: string, defect: string): string {
  const lines = readFileSync(file, "utf8")
    .split("\n")
    .flatMap((text, at) => (text.includes(defect) ? at + 1 : []));
  if (lines.length === 0) throw new Error(`${file} has no line with ${defect}`);
  const output = execFileSync(process.execPath, [BIN, "explain", folder, "--json"], { encoding: "utf8" });
  const found = output.split("\n").flatMap((text) => (text ? (JSON.parse(text) as Found) : []));
  const rank = found.findIndex(
    (one) =>
      basename(one.file ?? "") === basename(file) &&
      lines.some((line) => Math.abs(one.line - line) <= NEAR_LINES),
  );
  const top = found
    .slice(0, TOP)
    .map((one, at) => `\n  ${at + 1}. ${one.file ? `${one.file}:${one.line} ` : ""}${one.predicate}`);
  const verdict = rank >= 0 && rank < TOP ? `found, at rank ${rank + 1}` : "missed";
  return `the defect at ${basename(file)}:${lines.join()} is ${verdict}${top.join("")}`;
}
