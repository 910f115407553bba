import type { Pattern } from "./pattern.js";
import { inScope } from "./pattern.js";
import type { LogRecord } from "./record.js";
import { SEVERITIES } from "./record.js";

export const DEFAULT_OH_DARN: readonly Pattern[] = [
  { regex: /error:|crit:|fatal:|panic:/i },
  { regex: /(?:)/, severity: SEVERITIES.indexOf("crit") },
];

/** Where a tag may really be the start of the text, as in `ERROR: disk full`, both readings are tried. */
function hits(pattern: Pattern, record: LogRecord): boolean {
  if (!inScope(pattern, record)) return false;
  if (pattern.regex.test(record.message)) return true;
  return record.appIsGuess === true && pattern.regex.test(`${record.app}: ${record.message}`);
}

export type Ruling<Ignore> =
  | { readonly kind: "harmless" }
  | { readonly kind: "excused"; readonly by: Ignore }
  | { readonly kind: "oh-darn" };

/** Rules on one line. `ignores` gives the ignore patterns in force, and is asked only about a hit. */
export function ruleOn<Ignore extends Pattern>(
  record: LogRecord,
  ohDarn: readonly Pattern[],
  ignores: () => readonly Ignore[],
): Ruling<Ignore> {
  if (!ohDarn.some((pattern) => hits(pattern, record))) return { kind: "harmless" };
  const by = ignores().find((ignore) => hits(ignore, record));
  return by ? { kind: "excused", by } : { kind: "oh-darn" };
}
