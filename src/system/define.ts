import type { AuditSpec } from "../../generated/parts.js";
import type { SystemSpec, TestSpec } from "../../generated/specs.js";

export function defineSystem(system: SystemSpec): SystemSpec {
  return system;
}

export function defineTest(test: TestSpec): TestSpec {
  return test;
}

export function defineAudit(audit: AuditSpec): AuditSpec {
  return audit;
}
