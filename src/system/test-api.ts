// What a test works with. docs/tests.md is the reference.
import type { Duplex } from "node:stream";
import type { ExecResult } from "../backends/backend.js";
import type { Fault } from "../cluster/active-faults.js";
import type { ClusterView, NodeStatus } from "../cluster/cluster-view.js";
import type { Damage, DataFile } from "../cluster/disk.js";
import type { AuditSpec, Duration, PatternSpec, Size } from "./spec.js";

/** A node of the cluster. In a string or a `pattern`, it stands for its name. */
export interface Node extends NodeStatus {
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
  /** Stops it gracefully, with SIGTERM. */
  stop(): Promise<Fault>;
  /** Ends it with SIGKILL, which closes its sockets. */
  kill(): Promise<Fault>;
  /** Cuts its power: it dies and its peers hear nothing. */
  crash(): Promise<Fault>;
  /** Freezes its processes, at most until the test ends. */
  pause(): Promise<Fault>;
  /** Cuts it off from all other nodes, at most until the test ends. */
  isolate(): Promise<Fault>;
  /** Signals all its programs, or one daemon. Only a SIGSTOP can be undone, and is when the test ends. */
  signal(signal: NodeJS.Signals, daemon?: string): Promise<Fault>;
  /** Aborts its TCP connections with other nodes, and resolves with their number. */
  resetConnections(): Promise<number>;
  /** Whether a daemon of this name runs in it. */
  runs(daemon: string): Promise<boolean>;
  /** Leaves it this share of a processor, from 0.03 to 1. Like the three below, it ends with the test. */
  slow(share: number): Promise<Fault>;
  /** Lets it have only so much memory more than it has now. */
  limitMemory(headroom: Size): Promise<Fault>;
  fillDisk(): Promise<Fault>;
  /** Shifts its wall clock, as in `-90s`. A running node must have started under a shift, if only of `0s`. */
  shiftClock(offset: Duration): Promise<Fault>;
  /** Empties its folder, while it is down. Its next start runs `rejoin` and `init`. */
  loseData(): Promise<Fault>;
  /** The regular files in its folder. */
  files(): Promise<readonly DataFile[]>;
  corrupt(path: string, damage: Damage): Promise<Fault>;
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
  /** All that is owed, of the signals that the system has, when these start, resume or are reconnected. */
  back(...nodes: readonly Node[]): readonly OwedLine[];
  /** The node says that it is joining or, if the system has no such signal, logs anything at all. */
  joining(node: Node): readonly OwedLine[];
}

export interface Impairments {
  /** By default, all nodes. */
  readonly from?: readonly Node[];
  /** By default, all other nodes. */
  readonly to?: readonly Node[];
  /** Leave the way back as it is. */
  readonly oneWay?: boolean;
  /** The share of packets that is dropped, from 0 to 1. */
  readonly loss?: number;
  readonly delay?: Duration;
  readonly jitter?: Duration;
  /** In each second. */
  readonly bandwidth?: Size;
}

/** Faults between nodes. Each lasts until it is undone, at most until the test ends. */
export interface Network {
  /** Cuts each group off from the other groups and from all other nodes. */
  partition(...groups: readonly (readonly Node[])[]): Promise<Fault>;
  /** Cuts the link between the two nodes of each pair, and no others. */
  sever(pairs: readonly (readonly [Node, Node])[]): Promise<Fault>;
  /** Cuts a group off and reconnects it, over and over, for drawn spells of up to the system's `hold`. */
  flap(group: readonly Node[]): Promise<Fault>;
  impair(impairments: Impairments): Promise<Fault>;
}

export interface ExpectOptions {
  /** The lines must come in the order given. */
  readonly strict?: boolean;
  readonly timeout?: Duration;
}

export interface TestContext {
  readonly cluster: ClusterView<Node>;
  readonly signals: Signals;
  readonly network: Network;
  readonly settings: Readonly<Record<string, string>>;
  readonly log: {
    /** Arms a watch, then runs `action`. Resolves with its result once it is done and every line has come. */
    expect<T>(expected: Expected, action: () => T | Promise<T>, options?: ExpectOptions): Promise<T>;
    /** Like `expect`, but runs `reaction` the moment that the lines are in, even if `action` has not ended. */
    trigger<T>(
      expected: Expected,
      action: () => unknown,
      reaction: () => T | Promise<T>,
      options?: ExpectOptions,
    ): Promise<T>;
  };
  /** Draws a target among the nodes in a role, by default `up`, or among those given. */
  pick(name: string, among?: "up" | "down" | "any" | "leader" | "follower" | readonly Node[]): Promise<Node>;
  /** Draws as many nodes as can go with a quorum left, with `first` among them if that can go. */
  pickMinority(name: string, first?: Node): Promise<readonly Node[]>;
  /** Draws an order for these nodes, by default those that are up. */
  shuffle(name: string, nodes?: readonly Node[]): readonly Node[];
  /** Draws one of `values`. */
  draw<const T extends string | number | boolean>(name: string, values: readonly T[]): T;
  /** Draws a whole number. */
  between(name: string, least: number, most: number): number;
  /** Waits for a drawn time, from `least` to `most`: by default, from nothing to the system's `hold`. */
  delay(name: string, least?: Duration, most?: Duration): Promise<void>;
  /** Lets a fault work that owes no line: waits for a drawn time, from the system's `hold` to twice that. */
  hold(name?: string): Promise<void>;
  /** Undoes the faults that are held, starts the nodes that they brought down, and expects all that is owed. */
  heal(): Promise<void>;
  /** Ends a test that turns out to show nothing here, so that it does not count as a pass. */
  skip(reason: string): never;
  /** Fails the test on something that it saw. A failed assertion of `node:assert` does the same. */
  fail(message: string, ...details: readonly string[]): never;
  /** Adds a member of a role, by default the first. It is down, and its first start runs `join`. */
  addNode(role?: string): Promise<Node>;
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
