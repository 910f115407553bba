import { ohDarnPatterns } from "../../log/oh-darn/rules.js";
import { type Pattern, textTest } from "../../log/pattern.js";

/** A pattern that goes by a line's text alone, in a form that JSON can carry. */
export type TextPattern = readonly [source: string, flags: string, level?: number];

export interface OhDarnRules {
  readonly ohDarn: readonly TextPattern[];
  readonly withDefaults: boolean;
  readonly ignore: readonly TextPattern[];
}

function isOfText({ severity, fields, isHeadOnly }: Pattern): boolean {
  return severity === undefined && !fields && !isHeadOnly;
}

/** Of these patterns, those that go by a line's text alone, which is all that a copy's output has. */
export function textPatterns(patterns: readonly Pattern[]): TextPattern[] {
  return patterns
    .filter(isOfText)
    .map(({ regex: { source, flags }, level }) =>
      level === undefined ? [source, flags] : [source, flags, level],
    );
}

export function ohDarnTest({ ohDarn, withDefaults, ignore }: OhDarnRules): (line: string) => boolean {
  const compile = ([source, flags, level]: TextPattern): Pattern => ({
    regex: new RegExp(source, flags),
    level,
  });
  const matches = ohDarnPatterns(ohDarn.map(compile), withDefaults).filter(isOfText).map(textTest);
  const excuses = ignore.map(compile).map(textTest);
  return (line) => line !== "" && matches.some((test) => test(line)) && !excuses.some((test) => test(line));
}
