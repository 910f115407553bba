// What a test works with. docs/tests.md is the reference.
import type { Duplex } from "node:stream";
import type { ExecResult } from "../cluster/backend.js";
import type { ClusterView, NodeStatus } from "../cluster/cluster-view.js";
import type { Fault } from "../cluster/faults.js";
import type { AuditSpec, Duration, PatternSpec } from "./spec.js";

/** A node of the cluster. In a string or a `pattern`, it stands for its name. */
export interface Node extends NodeStatus {
  readonly index: number;
  readonly ip: string;
  readonly port: number;
  readonly ports: Readonly<Record<string, number>>;
  readonly dir: string;
  readonly facts: Readonly<Record<string, string>>;
  /** Starts the node's command. It is not ready until it says so. */
  start(): Promise<void>;
  /** Stops it gracefully, with SIGTERM. */
  stop(): Promise<Fault>;
  /** Cuts its power: it dies and its peers hear nothing. */
  crash(): Promise<Fault>;
  /** Freezes its processes, at most until the test ends. */
  pause(): Promise<Fault>;
  /** Cuts it off from all other nodes, at most until the test ends. */
  isolate(): Promise<Fault>;
  /** Runs a shell line, or a program and its arguments, in the node. No placeholders are filled in. */
  exec(command: string | readonly string[], options?: { readonly timeout?: Duration }): Promise<ExecResult>;
  /** Connects to one of its ports: past any partition or, with `from`, as that node would. */
  dial(port?: number, options?: { readonly from?: Node; readonly timeout?: Duration }): Promise<Duplex>;
}

declare const opaque: unique symbol;

/** A line that a signal owes. Only `log.expect` looks inside. */
export interface OwedLine {
  readonly [opaque]: true;
}

/** A line to wait for, or a list of them. */
export type Expected =
  PatternSpec<{ readonly nodes?: readonly (Node | string)[] }> | OwedLine | readonly Expected[];

/** The system's signals, as the lines that are owed in the cluster's present state. */
export interface Signals {
  /** The node says that it is ready. */
  ready(node: Node): readonly OwedLine[];
  /** Each of `by`, by default all that can see `peer`, notices that it is gone, unless it has said so already. */
  peerLost(peer: Node, by?: readonly Node[]): readonly OwedLine[];
  /** Each of `by` notices that `peer` is back. By default, all that can see it and logged its loss. */
  peerUp(peer: Node, by?: readonly Node[]): readonly OwedLine[];
  /** One of these takes over, if a quorum is left. By default, one of those that are up. */
  leader(among?: readonly Node[]): readonly OwedLine[];
  /** All that is owed, of the signals that the system has, when these nodes go away. */
  gone(...nodes: readonly Node[]): readonly OwedLine[];
  /** All that is owed, of the signals that the system has, when `node` starts, resumes or is reconnected. */
  back(node: Node): readonly OwedLine[];
}

export interface ExpectOptions {
  /** The lines must come in the order given. */
  readonly strict?: boolean;
  readonly timeout?: Duration;
}

export interface TestContext {
  readonly cluster: ClusterView<Node>;
  readonly signals: Signals;
  readonly settings: Readonly<Record<string, string>>;
  readonly log: {
    /** Arms a watch, then runs `action`. Resolves with its result once it is done and every line has come. */
    expect<T>(expected: Expected, action: () => T | Promise<T>, options?: ExpectOptions): Promise<T>;
  };
  /** Draws a target among the nodes in a role, by default `up`, or among those given. */
  pick(name: string, among?: "up" | "down" | "any" | "leader" | "follower" | readonly Node[]): Promise<Node>;
  /** Draws one of `values`. */
  draw<const T extends string | number | boolean>(name: string, values: readonly T[]): T;
  /** Waits for a drawn time, from `least` to `most`. */
  delay(name: string, least: Duration, most: Duration): Promise<void>;
  /** Settles, audits and flushes now, as a test does before it heals a fault that it holds. */
  checkpoint(): Promise<void>;
  /** Adds an audit to the next checkpoint, or else to the end of the test. */
  audit(audit: AuditSpec): void;
  /** Aborts when the test is over, for whatever reason. */
  readonly abortSignal: AbortSignal;
}

/** Answers an audit for one node: yes or no, an output, or the result of `node.exec`. */
export type AuditFunction = (asked: {
  readonly node: Node;
  readonly cluster: ClusterView<Node>;
}) => boolean | string | ExecResult | Promise<boolean | string | ExecResult>;
