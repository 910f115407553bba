// What a verdict covers, and what a user can do about the lines that failed it.

import { formatDuration } from "../base/duration.js";
import { groupBy } from "../base/group-by.js";
import { commandLine } from "../base/shell-words.js";
import type { PointEvent, StartEvent } from "../journal/events.js";
import type { Tally } from "../journal/summary.js";
import { plural, someOf } from "./wording.js";

export const COVERAGE_TITLE = "What this verdict covers";
export const IGNORE_LEAD =
  "These errors came during faults. If a sound system logs them, add this to the description:";
const MOST_IGNORES = 30;
const CHOOSING: readonly string[] = ["--only", "--skip", "--sequence"];

/** Most reasons say themselves what is missing. */
function withRemedy(reason: string): string {
  const [, name, sort] = /the system has no (\w+) (signal|probe|key)$/.exec(reason) ?? [];
  if (name) return `${reason}; add ${sort === "key" ? name : `${sort}s.${name}`}`;
  return reason.endsWith("meets its condition") ? `${reason}; try more --nodes` : reason;
}

function sweepLines({ tried, missed, found, stagesLeft }: PointEvent): string[] {
  const left = [
    found > tried && plural(found - tried, "crash point"),
    stagesLeft > 0 && plural(stagesLeft, "stage"),
  ];
  return [
    `swept: ${tried - missed} of ${plural(found, "crash point")}`,
    ...(missed > 0
      ? [
          `not checked: ${plural(missed, "crash point")} that did not come again (raise hold, or the workload's rate)`,
        ]
      : []),
    ...(left.some(Boolean)
      ? [`not checked: ${left.filter(Boolean).join(" and ")} (give the sweep more time)`]
      : []),
  ];
}

/** Nothing, unless the command line chose among the bank's tests. */
function choiceLines({ args }: StartEvent, ran: number): string[] {
  const flags = args.flatMap((word, at) => (CHOOSING.includes(word) ? [word, args[at + 1] ?? ""] : []));
  return flags.length > 0 ? [`chosen: ${plural(ran, "test")} of the bank ran, by ${commandLine(flags)}`] : [];
}

export function coverageLines({
  start,
  tests,
  skipReasons,
  spared,
  longestOverlap,
  unchecked: later,
  sweep,
}: Tally): string[] {
  if (!start) return [];
  const { checked = [], unchecked = [] } = start.coverage ?? {};
  const onlySkipped = [...skipReasons].flatMap(([name, reason]) => {
    const { skip = 0, ...others } = tests.get(name)?.counts ?? {};
    return skip > 0 && Object.values(others).every((count) => count === 0) ? { name, reason } : [];
  });
  const undrawn = (start.drawnFrom ?? []).flatMap((name) =>
    tests.has(name) ? [] : { name, reason: "never drawn; run longer, or with --once" },
  );
  const omitted: StartEvent["inapplicable"] = [
    ...start.inapplicable,
    ...onlySkipped,
    ...spared.values(),
    ...undrawn,
  ];
  const notRun = groupBy(omitted, ({ role, reason }) => `${role} ${reason}`);
  const overlap =
    longestOverlap &&
    `longest overlap of two leaders or owners: ${formatDuration(longestOverlap.ms)}, ${longestOverlap.iteration > 0 ? `in test ${longestOverlap.iteration}` : "at boot"}`;
  return [
    ...(checked.length > 0 ? [`checked: ${checked.join("; ")}`] : []),
    ...choiceLines(start, tests.size),
    ...(overlap ? [overlap] : []),
    ...(sweep ? sweepLines(sweep) : []),
    ...[...unchecked, ...later.values()].map(({ what, remedy }) => `not checked: ${what} (${remedy})`),
    ...[...notRun.values()].map((same) => {
      const [{ role, reason = "" } = {}, names] = [same[0], same.map(({ name }) => name)];
      return `not run${role ? ` on ${role}` : ""}: ${someOf(names, ", ")} (${withRemedy(reason)})`;
    }),
  ];
}

/** Lines for a description. Nothing, if no Oh Darn came that a fault explains. */
export function ignoreEntries({ ignorable }: Tally): string[] {
  const entries = [...ignorable]
    .slice(0, MOST_IGNORES)
    .flatMap(([pattern, during]) => [
      `  - pattern: '${pattern.replaceAll("'", "''")}'`,
      `    during: [${[...during].sort().join(", ")}]`,
      "    reason: why a sound system logs this",
    ]);
  return entries.length > 0 ? ["ignore:", ...entries] : [];
}
