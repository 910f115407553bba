import { formatDuration } from "../base/duration.js";
import { groupBy } from "../base/group-by.js";
import { formatSize } from "../base/size.js";
import type { Compiler } from "./automata.js";
import { compileCounter, compileKv, compileRegister, compilerFor } from "./automata.js";
import { checkCounter } from "./counter.js";
import { counterExample } from "./counter-example.js";
import type { Budget, Judgement, Model, ModelName, Operation, Violation } from "./operation.js";
import { DEFAULT_BUDGET } from "./operation.js";
import { searchOrder } from "./search.js";
import { checkSet, wasReadAfterAdd } from "./set.js";

/** Each key gets a short turn first, so that a hard one cannot use up the time in which another would be found wrong. */
const FIRST_TURN_MS = 50;
const TURN_FACTOR = 8;

export interface CheckOptions {
  readonly budget?: Budget;
  /** Without it, a history that has no order gets no counter-example. */
  readonly explains?: boolean;
}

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

/** Checks each key by itself. Invalid outranks unknown, which outranks valid. */
export function checkHistory(
  operations: readonly Operation[],
  model: ModelName | Model,
  options: CheckOptions = {},
): Judgement {
  const succeeded = operations.filter(({ outcome }) => outcome === "ok");
  if (succeeded.length === 0) return { verdict: "unknown", why: "no operation succeeded" };
  const keys = [...groupBy(operations, ({ key }) => key).values()];
  if (typeof model === "object") return checkOrder(keys, compilerFor(model), () => false, options);
  const unseen: Judgement | undefined = succeeded.some(({ f }) => f === "read" || f === "get")
    ? undefined
    : { verdict: "unknown", why: "no read succeeded" };
  if (model === "register" || model === "kv") {
    const judgement = checkOrder(keys, model === "kv" ? compileKv : compileRegister, isRead, options);
    return (judgement.verdict === "valid" && unseen) || judgement;
  }
  if (unseen) return unseen;
  const violations: Violation[] = keys.flatMap(model === "set" ? checkSet : checkCounter);
  if (violations.length > 0) return { verdict: "invalid", violations };
  // Bounds are quick to check and plain to read, but a read within them may still be one that no order explains.
  if (model === "counter") return checkOrder(keys, compileCounter, isRead, options);
  const filled = keys.filter((all) => all.some((one) => !isRead(one) && one.outcome === "ok"));
  const unread = filled.filter((all) => !wasReadAfterAdd(all)).length;
  return unread > 0 && unread === filled.length
    ? { verdict: "unknown", why: "no read came after an add" }
    : { verdict: "valid", unread };
}
