import type { Backend } from "../cluster/backend.js";
import { FAULT_KINDS } from "../cluster/backend.js";
import type { Audit, SignalName, System, Test } from "../system/model.js";
import { hasSignal } from "../system/model.js";
import { prepareFor } from "./preparation.js";

export function lacksSignal(signal: SignalName): string {
  return `the system has no ${signal} signal`;
}

export function whyAuditDoesNotApply(audit: Audit): string | undefined {
  return audit.run === undefined ? `the system has no ${audit.probe} probe` : undefined;
}

/** Why a test can never run on this system and backend, or nothing if it can. */
export function whyTestDoesNotApply(test: Test, system: System, lacks: Backend["lacks"]): string | undefined {
  for (const need of test.needs) {
    const fault = FAULT_KINDS.find((kind) => kind === need);
    if (fault && lacks[fault]) return `it needs a ${fault}, but ${lacks[fault]}`;
    if (!fault && !hasSignal(system, need as SignalName)) return lacksSignal(need as SignalName);
  }
  for (const step of test.steps) {
    const reason = whyTestDoesNotApply(step, system, lacks);
    if (reason) return `its step ${step.name} does not apply: ${reason}`;
  }
  const [auditReason] = test.audits.flatMap((audit) => whyAuditDoesNotApply(audit) ?? []);
  if (auditReason) return auditReason;
  const { quorum, members } = system;
  const leader = hasSignal(system, "leader") || system.probes.leader ? members[0]?.name : undefined;
  const booted = { quorum, leader, nodes: members.map(({ name }) => ({ name, state: "up" as const })) };
  if (prepareFor(test, booted)) return undefined;
  return `no state of ${members.length} node${members.length === 1 ? "" : "s"} with quorum: ${quorum} meets its condition`;
}
