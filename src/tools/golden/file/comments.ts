import { readFileSync } from "node:fs";
import type { Path, Problem, Source } from "../../../base/schema/source.js";

/** A value with no quotes, and then a # with a word right after it, as in `send: JOIN #channel`. */
const CUT_SHORT = /\b(?:send|until):\s+[^\s'"{|>#][^#]*\s#[^\s#]/;

/** YAML takes ` #channel` for a comment. Both sides would then be sent half a line, and agree. */
export function commentProblems(source: Source): Problem[] {
  const lines = readFileSync(source.file, "utf8").split(/\r\n?|\n/);
  if (!lines.some((line) => CUT_SHORT.test(line))) return [];
  const search = (value: unknown, path: Path): Problem[] => {
    if (typeof value === "object" && value !== null)
      return Object.entries(value).flatMap(([key, inner]) =>
        search(inner, [...path, Array.isArray(value) ? Number(key) : key]),
      );
    const isCut =
      /^(send|until)$/.test(String(path.at(-1))) &&
      CUT_SHORT.test(lines[(source.lineOf(path) ?? 0) - 1] ?? "");
    const message =
      "ends at the #, where YAML sees a comment. Put the text in quotes or, if it is a comment, a space after the #.";
    return isCut ? [{ path, message }] : [];
  };
  return search(source.data, []);
}
