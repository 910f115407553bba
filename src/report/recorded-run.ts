import { HarnessError } from "../errors.js";
import type { ConditionsEvent, StartEvent } from "../run/events.js";
import { readJournal } from "../run/journal.js";
import { Tally } from "../run/summary.js";
import type { Judged } from "./wording.js";

/** A run as its journal tells it. */
export interface RecordedRun {
  readonly start: StartEvent & { readonly time: string };
  readonly tally: Tally;
  /** Every test, and each boot or shutdown that did not pass. */
  readonly judged: readonly Judged[];
  /** The harness's troubles outside any test. */
  readonly errors: readonly string[];
  /** What each boot drew. */
  readonly conditions: readonly ConditionsEvent[];
  readonly ms: number;
}

export async function readRun(journal: string): Promise<RecordedRun> {
  const [tally, judged, errors] = [new Tally(), [] as Judged[], [] as string[]];
  let start: RecordedRun["start"] | undefined;
  let ms = 0;
  const conditions: ConditionsEvent[] = [];
  for await (const event of readJournal(journal)) {
    tally.add(event);
    if (event.type === "start") start = event;
    else if (event.type === "end") ms = event.ms;
    else if (event.type === "conditions") conditions.push(event);
    else if (event.type === "error") errors.push(event.message);
    else if (event.type === "iteration" || (event.type === "phase" && event.verdict !== "pass"))
      judged.push(event);
  }
  if (!start) throw new HarnessError(`${journal} records no run`);
  return { start, tally, judged, errors, conditions, ms };
}
