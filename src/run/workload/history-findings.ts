import type { Judgement, Violation } from "../../history/operation.js";
import { accountsOf, describeCall, describeClient, describeRuledOut } from "../../history/wording.js";
import type { Finding } from "../../journal/events.js";
import type { Traffic } from "./traffic.js";

export function findingsFor(judgement: Judgement): Finding[] {
  if (judgement.verdict !== "invalid") return [];
  return accountsOf(judgement.violations, "time").map(({ anomaly, message, details, operations, cycle }) => ({
    ...{ kind: "history", anomaly, symptom: anomaly, message },
    details: [...details, ...describeRuledOut(judgement.ruledOut)],
    ...(cycle && { cycle }),
    calls: operations.map((one) => ({
      ...{ client: describeClient(one), call: describeCall(one), start: one.start },
      ...(one.outcome !== "unknown" && { end: one.end }),
      ...(one.aside && { aside: true }),
    })),
  }));
}

/** A key that was right when it was retired, and is wrong now, has lost what was written. */
export async function checkOpenKeys({ checker, keys, isEventual }: Traffic): Promise<Judgement> {
  const old = new Set(keys.open.flatMap(({ name, past }) => (past.length > 0 ? name : [])));
  const judgement = await checker.check(keys.operations);
  if (judgement.verdict !== "invalid") return judgement;
  const violations = judgement.violations.map((one): Violation => {
    if (!old.has(one.key) || one.anomaly === "lease-not-expired") return one;
    const note = ["this key was retired in an earlier test, and was correct then", one.note]
      .filter(Boolean)
      .join("; ");
    return !isEventual && ["not-linearizable", "stale-read", "out-of-bounds"].includes(one.anomaly)
      ? { ...one, anomaly: "lost-write", count: 1, note }
      : { ...one, note };
  });
  return { ...judgement, violations };
}

export function violationsOf(judgement: Judgement): readonly Violation[] {
  return judgement.verdict === "invalid" ? judgement.violations : [];
}

/** Without what a later read could put right. */
export function certainPartOf(judgement: Judgement): Judgement {
  if (judgement.verdict !== "invalid") return judgement;
  return { ...judgement, violations: judgement.violations.filter(({ mayHeal }) => !mayHeal) };
}

export function latePartOf(judgement: Judgement): Judgement {
  if (judgement.verdict !== "invalid") return judgement;
  return { ...judgement, violations: judgement.violations.filter(({ mayHeal }) => mayHeal) };
}

/** A later read must not take back what an earlier one has shown for certain. */
export function carryingOver(earlier: Judgement | undefined, later: Judgement): Judgement {
  if (earlier?.verdict !== "invalid") return later;
  const still = violationsOf(certainPartOf(later)).map(({ anomaly }) => anomaly);
  const gone = violationsOf(certainPartOf(earlier)).filter(({ anomaly }) => !still.includes(anomaly));
  return gone.length > 0 ? { ...earlier, violations: [...gone, ...violationsOf(later)] } : later;
}

/** What is wrong already, where the keys cannot be read once more. */
export async function historyFindings(traffic: Traffic): Promise<Finding[]> {
  return findingsFor(certainPartOf(await checkOpenKeys(traffic)));
}
