import type { Pattern } from "../log/pattern.js";
import { BoundedRegex } from "../log/regex/bounded.js";

export function ohDarnTest(ohDarn: readonly RegExp[], ignore: readonly RegExp[]): (line: string) => boolean {
  const matches = (regexes: readonly RegExp[], line: string): boolean =>
    regexes.some((regex) => BoundedRegex.of(regex).test(line));
  return (line) => line !== "" && matches(ohDarn, line) && !matches(ignore, line);
}

/** Of a system's patterns, those that go by a line's text alone, which is all that a copy's output has. */
export function textRegexes(patterns: readonly Pattern[]): RegExp[] {
  return patterns.flatMap(({ regex, severity, fields }) => (severity === undefined && !fields ? regex : []));
}
