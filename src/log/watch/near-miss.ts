import { readableSource } from "../../base/generated-pattern.js";
import { excerpt } from "../../base/printable.js";
import { inScope, type Pattern } from "../pattern.js";
import { PatternSet } from "../pattern-set.js";
import type { LogRecord } from "../record.js";
import type { Expectation } from "./matching.js";

const MOST_SHOWN = 3;
const LEAST_LIKENESS = 0.4;

/** The letter pairs of a text's words, so that a misspelt word still counts for something. */
function letterPairs(text: string): Set<string> {
  const words = text.toLowerCase().match(/\w+/g) ?? [];
  return new Set(words.flatMap((word) => [...word].map((_, at) => word.slice(at, at + 2))));
}

function likenessTo(pattern: Pattern): (record: LogRecord) => number {
  const wanted = [
    ...letterPairs(
      [pattern.regex, ...Object.values(pattern.fields ?? {})]
        .map(readableSource)
        .join(" ")
        .replace(/\\[a-z]|\[[^\]]*\]|\{[\d,]*\}/gi, " "),
    ),
  ];
  // Through a set, so that a costly regex is tried on no line that the watch did not have to try.
  const unlimited = new PatternSet([{ regex: pattern.regex, fields: pattern.fields }]);
  const matchesElsewhere = (record: LogRecord): boolean => unlimited.matching(record).length > 0;
  return (record) => {
    const text = excerpt(record.message).toLowerCase();
    const share = wanted.filter((pair) => text.includes(pair)).length / Math.max(1, wanted.length);
    if (matchesElsewhere(record)) return 2;
    return share < LEAST_LIKENESS ? 0 : share + (inScope(pattern, record) ? 0.1 : 0);
  };
}

/** The lines most like one that never came: the right text from the wrong node, then similar text. */
export function nearestMisses({ patterns }: Expectation, records: readonly LogRecord[]): LogRecord[] {
  const measures = patterns.map(likenessTo);
  const distinct = new Map(records.map((record) => [`${record.node} ${excerpt(record.message)}`, record]));
  return [...distinct.values()]
    .map((record) => ({ record, likeness: Math.max(0, ...measures.map((measure) => measure(record))) }))
    .filter(({ likeness }) => likeness > 0)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, MOST_SHOWN)
    .map(({ record }) => record);
}
