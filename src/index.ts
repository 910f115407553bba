// The public entry. All that is exported here is promised for good, so export little.
/// <reference types="node" preserve="true" />
export type { Fault } from "./cluster/faults.js";
export type { Model } from "./history/operation.js";
export { pattern } from "./log/generated-pattern.js";
export type { LogLine } from "./log-watcher.js";
export { LogWatcher } from "./log-watcher.js";
export type { RunResult } from "./monkey.js";
export { run } from "./monkey.js";
export type { RunOptions } from "./run/options.js";
export type { AuditSpec, SystemSpec, TestSpec } from "./system/spec.js";
export { defineAudit, defineSystem, defineTest } from "./system/spec.js";
export type { Node, TestContext } from "./system/test-api.js";
export type { ClientContext, WorkloadSpec } from "./system/workload-api.js";
export { defineWorkload } from "./system/workload-api.js";
