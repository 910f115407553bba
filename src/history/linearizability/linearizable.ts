import { formatDuration } from "../../base/duration.js";
import { formatSize } from "../../base/size.js";
import { byKey, type CheckOptions, type HistoryCheck } from "../checker.js";
import { type Budget, DEFAULT_BUDGET, type Judgement, type Operation } from "../operation.js";
import type { Compiler } from "./automata.js";
import { counterExample } from "./counter-example.js";
import { searchOrder } from "./search.js";

/** Each key gets a short turn first, so that a hard one cannot use up the time in which another would be found wrong. */
const FIRST_TURN_MS = 50;
const TURN_FACTOR = 8;

export function overBudget(what: keyof Budget, budget: Budget): Judgement {
  return {
    verdict: "unknown",
    why: `checking it takes more than ${what === "ms" ? formatDuration(budget.ms) : `${formatSize(budget.bytes)} of memory`}`,
  };
}

function isRead({ f, result }: Operation): boolean {
  return f === "read" || f === "get" || (f === "cas" && result === false);
}

function checkOrder(
  keys: readonly (readonly Operation[])[],
  compile: Compiler,
  isIdle: (operation: Operation) => boolean,
  { budget = DEFAULT_BUDGET, explains = true }: CheckOptions,
): Judgement {
  const { bytes } = budget;
  const deadline = performance.now() + budget.ms;
  let left = keys.map((all) =>
    all.filter((one) => one.outcome === "ok" || (one.outcome === "unknown" && !isIdle(one))),
  );
  let judgement: Judgement = { verdict: "valid" };
  for (let turnMs = FIRST_TURN_MS; left.length > 0; turnMs *= TURN_FACTOR) {
    const hard: Operation[][] = [];
    for (const [at, steps] of left.entries()) {
      if (performance.now() > deadline) return overBudget("ms", budget);
      const isLast = hard.length === 0 && at === left.length - 1;
      const allowance = {
        bytes,
        deadline: isLast ? deadline : Math.min(deadline, performance.now() + turnMs),
      };
      const found = searchOrder(steps, compile, allowance);
      if (found.kind === "out of time") hard.push(steps);
      else if (found.kind === "out of memory") judgement = overBudget("bytes", budget);
      else if (found.kind === "none")
        return {
          verdict: "invalid",
          violations: explains ? [counterExample(steps, found.stuckAt, compile, isIdle, allowance)] : [],
        };
    }
    left = hard;
  }
  return judgement;
}

export const NOT_LINEARIZABLE = {
  "not-linearizable": () => "no order of the operations on a key explains what the clients saw",
};

/** Checks that each key is linearizable. `isIdle` tells the calls that say nothing if their outcome is unknown. */
export function linearizable(compile: Compiler, isIdle = isRead): HistoryCheck {
  return (history, options) => checkOrder(byKey(history), compile, isIdle, options);
}
