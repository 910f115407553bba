import type { Lacks } from "../../backends/backend.js";
import { backendType } from "../../backends/index.js";
import { FAULT_KINDS, whyNoFault } from "../../faults/index.js";
import type { Audit, Test } from "../../system/model.js";
import { type Need, SIGNAL_NAMES, type SignalName } from "../../system/names.js";
import { canKnowLeader, hasProbe, hasSignal, type Role, type System } from "../../system/system.js";
import { prepareFor } from "./preparation.js";

const OPT_IN = "it is opt-in: name it with --include";

export function lacksSignal(signal: SignalName): string {
  return `the system has no ${signal} signal`;
}

export function whyAuditDoesNotApply(audit: Audit, system: System): string | undefined {
  if (audit.service && system.chosenWorkloads.length === 0) return audit.skip ?? "no workload is chosen";
  return (
    audit.skip ??
    (audit.probe && !hasProbe(system, audit.probe) ? `the system has no ${audit.probe} probe` : undefined)
  );
}

function hasUpgrade({ upgrade, start, env, image }: Role, system: System): boolean {
  const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  if (!upgrade) return false;
  return (
    differs([upgrade.start, upgrade.env], [start, env]) ||
    (backendType(system.backend).usesImages === true && differs(upgrade.image, image))
  );
}

function isOneOf<T extends Need>(names: readonly T[], need: Need): need is T {
  return names.some((name) => name === need);
}

/** Why the system or its backend cannot give what a test needs, or nothing if they can. */
function whyLacking(need: Need, system: System, lacks: Lacks): string | undefined {
  const roles = system.roles.filter(({ passive }) => !passive);
  if (isOneOf(FAULT_KINDS, need)) return whyNoFault(need, lacks, roles);
  if (isOneOf(SIGNAL_NAMES, need))
    return hasSignal(system, need) || (need === "leader" && canKnowLeader(system))
      ? undefined
      : lacksSignal(need);
  if (need === "upgrade" && roles.some((role) => role.upgrade))
    return roles.some((role) => hasUpgrade(role, system))
      ? undefined
      : `the upgrade changes nothing on ${system.backend}`;
  const has =
    need === "daemons"
      ? roles.some(({ daemons }) => daemons.length > 0)
      : need !== "upgrade" && roles.every(({ commands }) => commands[need]);
  return has ? undefined : `the system has no ${need} key`;
}

/** Why a test can never run on this system and backend, or nothing if it can. */
export function whyTestDoesNotApply(test: Test, system: System, lacks: Lacks): string | undefined {
  const [reason] = [
    ...test.needs.flatMap((need) => whyLacking(need, system, lacks) ?? []),
    ...test.steps.flatMap((step) => {
      const why = whyTestDoesNotApply(step, system, lacks);
      return why ? `its step ${step.name} does not apply: ${why}` : [];
    }),
    ...test.audits.flatMap((audit) => whyAuditDoesNotApply(audit, system) ?? []),
  ];
  if (reason) return reason;
  const { roles, members } = system;
  const leader = canKnowLeader(system) ? members[0]?.name : undefined;
  const booted = { roles, leader, nodes: members.map((member) => ({ ...member, state: "up" as const })) };
  if (prepareFor(test, booted)) return undefined;
  const quorum = roles.flatMap((role) => (role.passive ? [] : role.quorum)).join(" and ");
  return `no state of ${members.length} node${members.length === 1 ? "" : "s"} with quorum: ${quorum} meets its condition`;
}

/** Why a run leaves out a test that nobody named, or nothing if it does not. */
export function whyLeftOut(test: Test, system: System, lacks: Lacks, isIncluded = false): string | undefined {
  return (
    whyTestDoesNotApply(test, system, lacks) ??
    (isIncluded ? undefined : (test.skip ?? (test.optIn ? OPT_IN : undefined)))
  );
}
