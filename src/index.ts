// The public entry. All that is exported here is promised for good, so export little.
/// <reference types="node" preserve="true" />

export type { AuditSpec } from "../generated/parts.js";
export type { RunOptions, SystemSpec, TestSpec } from "../generated/specs.js";
export type { LogLine } from "./app/log-watcher.js";
export { LogWatcher } from "./app/log-watcher.js";
export type { RunResult } from "./app/monkey.js";
export { run } from "./app/monkey.js";
export { pattern } from "./base/generated-pattern.js";
export type { Fault } from "./cluster/active-faults.js";
export type { Model } from "./history/operation.js";
export { defineAudit, defineSystem, defineTest } from "./system/define.js";
export type { Node } from "./system/node-api.js";
export type { TestContext } from "./system/test-api.js";
export type { ClientContext, WorkloadSpec } from "./system/workload-api.js";
export { defineClient, defineWorkload } from "./system/workload-api.js";
