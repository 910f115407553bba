import type { Violation } from "./operation.js";

/** The names of what can be wrong with a history. Two anomalies are two distinct failures. */
export const ANOMALIES = [
  ...["lost-write", "not-linearizable", "unavailable"],
  ...["duplicated-element", "invented-element", "out-of-bounds"],
] as const;

export const ANOMALY_OF: Readonly<Record<Violation["sort"], string>> = {
  order: "not-linearizable",
  lost: "lost-write",
  duplicated: "duplicated-element",
  invented: "invented-element",
  bounds: "out-of-bounds",
};
