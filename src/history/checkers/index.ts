import type { Checker, CheckOptions } from "../checker.js";
import { compilerFor } from "../linearizability/automata.js";
import { linearizable } from "../linearizability/linearizable.js";
import type { Judgement, Model, Operation } from "../operation.js";
import { counter } from "./counter.js";
import { kv } from "./kv.js";
import { register } from "./register.js";
import { set } from "./set.js";

export const CHECKERS = { register, kv, set, counter };

export type ModelName = keyof typeof CHECKERS;
export const MODEL_NAMES = Object.keys(CHECKERS) as ModelName[];

export const ANOMALY_MESSAGES: Checker["anomalies"] = Object.assign(
  {},
  ...Object.values(CHECKERS).map(({ anomalies }) => anomalies),
);
/** The names of what can be wrong with a history. `unavailable` is found by the run, not by a checker. */
export const ANOMALIES = [...Object.keys(ANOMALY_MESSAGES), "unavailable"];

/** With a model of the user's own, each key must be linearizable. */
export function checkHistory(
  history: readonly Operation[],
  model: ModelName | Model,
  options: CheckOptions = {},
): Judgement {
  if (!history.some(({ outcome }) => outcome === "ok"))
    return { verdict: "unknown", why: "no operation succeeded" };
  const check =
    typeof model === "object" ? linearizable(compilerFor(model), () => false) : CHECKERS[model].check;
  return check(history, options);
}
