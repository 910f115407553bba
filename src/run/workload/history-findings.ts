import type { Judgement, Violation } from "../../history/operation.js";
import { accountsOf, describeCall, describeClient } from "../../history/wording.js";
import type { Finding } from "../../journal/events.js";
import type { Traffic } from "./traffic.js";

export function findingsFor(violations: readonly Violation[]): Finding[] {
  return accountsOf(violations, "time").map(({ anomaly, message, details, operations }) => ({
    ...{ kind: "history", anomaly, symptom: anomaly, message, details },
    calls: operations.map((one) => ({
      ...{ client: describeClient(one), call: describeCall(one), start: one.start },
      ...(one.outcome !== "unknown" && { end: one.end }),
      ...(one.aside && { aside: true }),
    })),
  }));
}

/** A key that was right when it was retired, and is wrong now, has lost what was written. */
export async function checkOpenKeys({ checker, keys }: Traffic): Promise<Judgement> {
  const old = new Set(keys.open.flatMap(({ name, past }) => (past.length > 0 ? name : [])));
  const judgement = await checker.check(keys.operations);
  if (judgement.verdict !== "invalid") return judgement;
  const violations = judgement.violations.map((one): Violation => {
    if (!old.has(one.key)) return one;
    const note = ["this key was retired in an earlier test, and was correct then", one.note]
      .filter(Boolean)
      .join("; ");
    return ["not-linearizable", "out-of-bounds"].includes(one.anomaly)
      ? { ...one, anomaly: "lost-write", count: 1, note }
      : { ...one, note };
  });
  return { ...judgement, violations };
}

export function violationsOf(judgement: Judgement): readonly Violation[] {
  return judgement.verdict === "invalid" ? judgement.violations : [];
}

/** What is wrong already, where the keys cannot be read once more. So no element counts as lost yet. */
export async function historyFindings(traffic: Traffic): Promise<Finding[]> {
  const mayShowLater = ({ anomaly }: Violation): boolean => anomaly === "lost-write" && traffic.isEventual;
  return findingsFor(violationsOf(await checkOpenKeys(traffic)).filter((one) => !mayShowLater(one)));
}
