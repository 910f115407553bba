import { excerpt } from "../../base/printable.js";
import { phrasesOf, wholePhrase } from "../templates/phrases.js";
import { CRASH_REPORTS } from "./crash-reports.js";
import type { OhDarn } from "./reader.js";

/** Enough of a line to tell it from other errors, and too little to vary with its cause. */
const [LEAST_WORDS, FEW_WORDS] = [7, 3];
const LEVEL_ALONE = /^\W*(?:err(?:or)?|fatal|crit(?:ical)?|severe)\W*$/i;

export function wordsIn(pattern: string): number {
  return pattern.match(/(?<!\\)\p{L}{2,}/gu)?.length ?? 0;
}

/**
 * A pattern for the records that are like this one, with the line that it was made of. A crash gets none, and neither does
 * a record that says nothing but its level. `hide` takes the secrets out of a line.
 */
export function kindOf(
  { lines: [first], cause }: Pick<OhDarn<unknown>, "lines" | "cause">,
  hide: (message: string) => string = (message) => message,
): { readonly pattern: string; readonly example: string } | undefined {
  if (CRASH_REPORTS.some((report) => report.test(excerpt(first.message)))) return undefined;
  return [cause ?? [], first].flat().flatMap(({ message }) => {
    const example = hide(message);
    return phrasesOf(example, LEAST_WORDS)
      .filter((phrase) => !LEVEL_ALONE.test(phrase))
      .map((phrase) => (wordsIn(phrase) < FEW_WORDS ? wholePhrase(example) : phrase))
      .filter((pattern) => RegExp(pattern).test(message))
      .map((pattern) => ({ pattern, example }));
  })[0];
}
