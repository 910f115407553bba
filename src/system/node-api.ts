// A node as tests and audits see it. docs/tests.md is the reference.

import type { Duplex } from "node:stream";
import type { ExecResult } from "../backends/backend.js";
import type { Duration } from "../base/duration.js";
import type { ClusterView, NodeStatus } from "../cluster/cluster-view.js";
import type { DataFile } from "../cluster/data-files.js";
import type { NodeFaults } from "../faults/index.js";

/** All of a node but its faults, which each bring their own methods. */
export interface NodeBasics extends NodeStatus {
  readonly index: number;
  readonly ip: string;
  readonly port: number;
  readonly ports: Readonly<Record<string, number>>;
  readonly dir: string;
  readonly facts: Readonly<Record<string, string>>;
  /** Those that its role lists. */
  readonly daemons: readonly string[];
  /** Starts the node's command. It is not ready until it says so. */
  start(): Promise<void>;

  /** Whether a daemon of this name runs in it. */
  runs(daemon: string): Promise<boolean>;

  /** The regular files in its folder. */
  files(): Promise<readonly DataFile[]>;

  /** From its next start on, it runs the system's `upgrade`. */
  upgrade(): void;
  /** Takes it out of the cluster for good, while it is down. */
  leave(): Promise<void>;
  /** For the rest of the test it may exit, log Oh Darns or be fenced. If it goes down, it is started again. */
  mayFail(): void;
  /** For the rest of the test a peer may have it fenced, as one may any node that a fault has silenced. */
  mayBeFenced(): void;
  /** Runs a shell line, or a program and its arguments, in the node. No placeholders are filled in. */
  exec(command: string | readonly string[], options?: { readonly timeout?: Duration }): Promise<ExecResult>;
  /** Connects to one of its ports: past any partition or, with `from`, as that node would. */
  dial(port?: number, options?: { readonly from?: Node; readonly timeout?: Duration }): Promise<Duplex>;
}

/** A node of the cluster. In a string or a `pattern`, it stands for its name. */
export interface Node extends NodeBasics, NodeFaults {}

/** Answers an audit for one node: yes or no, an output, or the result of `node.exec`. */
export type AuditFunction = (asked: {
  readonly node: Node;
  readonly cluster: ClusterView<Node>;
}) => boolean | string | ExecResult | Promise<boolean | string | ExecResult>;
