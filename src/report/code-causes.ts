// A cause in the code, for a terminal and as JSON.
import { printable } from "../base/printable.js";
import type { CodeCause } from "../triage/explain/feedback/code-predicates.js";
import type { ReportsExplained } from "../triage/explain/feedback/explain-reports.js";
import { describeCause, placeOf, whyNoCause } from "./causes.js";
import type { Screen } from "./screen.js";
import { plural } from "./wording.js";

const BAR_CELLS = 30;

/** Where the bar's context, its sure increase and the uncertain rest end, from 0 to 1. */
export function barEnds({ context, increase, margin }: CodeCause): [number, number, number] {
  return [context, context + increase - margin, Math.min(1, context + increase + margin)];
}

export function describeBar({ context, increase, margin }: CodeCause): string {
  return `context ${context.toFixed(2)}, increase ${increase.toFixed(2)} ± ${margin.toFixed(2)}`;
}

export function codeCauseLines(
  cause: CodeCause,
  at: number,
  noun: string,
  { bold, dim, red }: Screen["colours"],
): string[] {
  const [context = 0, sure = 0, most = 0] = barEnds(cause).map((share) => Math.round(share * BAR_CELLS));
  const bar = "▒".repeat(context) + red("█".repeat(sure - context) + "░".repeat(most - sure));
  return [
    `${bold(printable(placeOf(cause)))}  ${printable(cause.source)}`,
    `  ${printable(describeCause(cause, at, noun))}`,
    `  ${bar}${dim("·".repeat(BAR_CELLS - most))}  ${describeBar(cause)}`,
    ...cause.alike.map((one) => dim(`  goes with ${printable(`${placeOf(one)}  ${one.predicate}`)}`)),
  ];
}

export function codeCauseJson(cause: CodeCause, at: number, noun: string): Pick<CodeCause, "importance"> {
  const { file, line, predicate, importance, increase, failing, passing, otherwise, context, margin } = cause;
  return {
    ...{ file, line, predicate, importance, increase, failing, passing, otherwise, context, margin },
    ...{ source: cause.source, text: describeCause(cause, at, noun) },
  };
}

export function describeReports({ failing, passing, predicates }: ReportsExplained): string {
  return `${plural(failing, "failing run")} and ${passing} passing, over ${plural(predicates, "predicate")}`;
}

export function whyNoCodeCause({ failing, passing, sample }: ReportsExplained): string {
  if (failing === 0) return `no failure to explain in ${plural(passing, "run")}`;
  const advice = `. Only 1 observation in ${sample} was counted, which takes many more runs than --sample 1`;
  return whyNoCause(failing, passing, "run") + (sample > 1 ? advice : "");
}
