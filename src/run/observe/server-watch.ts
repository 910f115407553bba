// A node is up for as long as its command runs, but that may be a wrapper whose server has died.

import { describeExit, dumpsCore } from "../../base/exit-status.js";
import type { Node } from "../../cluster/node.js";
import type { ProcessInfo } from "../../cluster/processes.js";
import { type Complaint, complaint } from "../../journal/symptoms.js";
import { roleOf } from "../../system/system.js";
import type { ObservedParts } from "./observations.js";

/** Programs that wrap a server or keep a container alive, and serve nobody themselves. */
const WRAPPER =
  /^(?:(?:ba|da|a|z|k)?sh|.*\.sh|busybox|sleep|tail|cat|tee|logger|su|sudo|runuser|timeout|(?:docker-|dumb-)?init|tini)$/;

interface Reading {
  readonly life: number;
  readonly programs: readonly ProcessInfo[];
  /** Those that hold a socket or, if none does, those that were there at the reading before too. */
  readonly servers: readonly ProcessInfo[];
  /** Those with a socket that no other program has started, and that have lasted. */
  readonly mains: readonly ProcessInfo[];
  /** The names of daemons that have ended, and that a server which lives on may be about to start again. */
  readonly awaited: readonly string[];
}

/** Tells from a node's processes whether its server is still among them. */
export class ServerWatch {
  private readonly readings = new Map<Node, Reading>();
  /** The roles most of whose nodes have had a server at once, and whether those held sockets. */
  private readonly served = new Map<string, { readonly withSocket: boolean }>();

  /** The main programs that all nodes of a role have had at once, each after its role. */
  private readonly usual = new Set<string>();

  constructor(private readonly parts: Pick<ObservedParts, "system" | "cluster">) {
    // A test that signals a daemon expects another to take its place.
    parts.cluster.on(
      "action",
      (node, action) => (action === "signal" || action === "leave") && this.readings.delete(node),
    );
  }

  /** Takes a reading. Returns what shows that a process has died since the last, if anything does. */
  read(node: Node, processes: readonly ProcessInfo[], isExcused: boolean): Complaint | undefined {
    const own = processes.filter(({ name }) => !WRAPPER.test(name));
    const programs = own.filter(({ status }) => status === undefined);
    const last = [this.readings.get(node)].find((reading) => reading?.life === node.life);
    const isAmong = (all: readonly ProcessInfo[], one: ProcessInfo): boolean =>
      all.some(({ pid }) => pid === one.pid);
    const withSocket = programs.filter(({ hasSocket }) => hasSocket);
    const servers =
      withSocket.length > 0 ? withSocket : programs.filter((one) => isAmong(last?.programs ?? [], one));
    const mains = withSocket.filter(
      (one) => isAmong(last?.programs ?? [], one) && !programs.some(({ pid }) => pid === one.parent),
    );
    const gone = last?.servers.filter((one) => !isAmong(programs, one)) ?? [];
    const isLast = gone.length === last?.servers.length;
    const missed = gone.filter(
      (one) => isLast || (isAmong(last?.mains ?? [], one) && this.isUsual(node.role, one.name)),
    );
    // A manager detaches the daemon that it runs, and restarts it to change its part. A shell's loop only hides a crash.
    const managed = isLast ? [] : missed.filter(({ parent }) => parent === 1);
    const awaited = [...(last?.awaited ?? []), ...managed.map(({ name }) => name)].filter(
      (name) => !programs.some((one) => one.name === name),
    );
    this.readings.set(node, { life: node.life, programs, servers, mains, awaited });
    this.learn(node.role);
    if (isExcused) return undefined;
    const hasGivenUp = programs.length === 0 && !this.isWatched(node);
    const dead =
      processes.find(({ status = 0 }) => dumpsCore(status)) ??
      own.find((one) => (one.status ?? 0) > 0 && (hasGivenUp || isAmong(last?.programs ?? [], one)));
    if (dead) {
      const how = describeExit(dead.status ?? 0);
      return complaint(
        "child-died",
        `${dead.name} on ${node.name} has died with ${how}, and its parent lives on`,
        dead.name,
        how,
      );
    }
    const lost = missed.find((one) => !managed.includes(one));
    return (
      lost &&
      this.expectationOf(node) &&
      complaint(
        "server-exited",
        `${lost.name} on ${node.name} has exited, and its wrapper lives on`,
        lost.name,
      )
    );
  }

  /** Whether the last reading found no server on a node whose like have one. It may only be late. */
  lacksServer(node: Node): boolean {
    const [expected, { programs = [], awaited = [] } = {}] = [
      this.expectationOf(node),
      this.readings.get(node),
    ];
    return (
      expected !== undefined &&
      (awaited.length > 0 || !programs.some(({ hasSocket }) => hasSocket || !expected.withSocket))
    );
  }

  /** A program that only a leader runs, say, may rightly end. */
  private isUsual(role: string, name: string): boolean {
    return this.usual.has(`${role} ${name}`);
  }

  /** A `status` command has the last word on a daemon. */
  private isWatched(node: Node): boolean {
    return roleOf(this.parts.system, node).commands.status !== undefined;
  }

  private expectationOf(node: Node): { readonly withSocket: boolean } | undefined {
    return this.isWatched(node) || !node.isReady ? undefined : this.served.get(node.role);
  }

  private learn(role: string): void {
    const nodes = this.parts.cluster.nodes.filter((node) => node.role === role);
    const hasMain = (node: Node, name: string): boolean =>
      this.readings.get(node)?.mains.some((one) => one.name === name) ?? false;
    for (const { name } of (nodes[0] && this.readings.get(nodes[0])?.mains) ?? [])
      if (nodes.every((node) => hasMain(node, name))) this.usual.add(`${role} ${name}`);
    if (this.served.has(role)) return;
    const servers = nodes.flatMap((node) => this.readings.get(node)?.servers[0] ?? []);
    if (2 * servers.length > nodes.length)
      this.served.set(role, { withSocket: servers.every(({ hasSocket }) => hasSocket) });
  }
}
