// A node is up for as long as its command runs, but that may be a wrapper whose server has died.
import { describeExit, dumpsCore } from "../cluster/exit-status.js";
import type { Node } from "../cluster/node.js";
import type { ProcessInfo } from "../cluster/processes.js";
import { roleOf } from "../system/model.js";
import type { ObservedParts } from "./observations.js";

/** Programs that wrap a server or keep a container alive, and serve nobody themselves. */
const WRAPPER =
  /^(?:(?:ba|da|a|z|k)?sh|.*\.sh|busybox|sleep|tail|cat|tee|logger|su|sudo|runuser|timeout|(?:docker-|dumb-)?init|tini)$/;

interface Reading {
  readonly life: number;
  readonly programs: readonly ProcessInfo[];
  /** Those that hold a socket or, if none does, those that were there at the reading before too. */
  readonly servers: readonly ProcessInfo[];
}

/** Tells from a node's processes whether its server is still among them. */
export class ServerWatch {
  private readonly readings = new Map<Node, Reading>();
  /** The roles most of whose nodes have had a server at once, and whether those held sockets. */
  private readonly served = new Map<string, { readonly withSocket: boolean }>();

  constructor(private readonly parts: Pick<ObservedParts, "system" | "cluster">) {
    // A test that signals a daemon expects another to take its place.
    parts.cluster.on(
      "action",
      (node, action) => (action === "signal" || action === "leave") && this.readings.delete(node),
    );
  }

  /** Takes a reading. Returns what shows that a process has died since the last, if anything does. */
  read(node: Node, processes: readonly ProcessInfo[], isExcused: boolean): string | undefined {
    const own = processes.filter(({ name }) => !WRAPPER.test(name));
    const programs = own.filter(({ status }) => status === undefined);
    const last = [this.readings.get(node)].find((reading) => reading?.life === node.life);
    const isAmong = (all: readonly ProcessInfo[], one: ProcessInfo): boolean =>
      all.some(({ pid }) => pid === one.pid);
    const withSocket = programs.filter(({ hasSocket }) => hasSocket);
    const servers =
      withSocket.length > 0 ? withSocket : programs.filter((one) => isAmong(last?.programs ?? [], one));
    this.readings.set(node, { life: node.life, programs, servers });
    this.learn(node.role);
    if (isExcused) return undefined;
    const hasGivenUp = programs.length === 0 && !this.isWatched(node);
    const dead =
      processes.find(({ status = 0 }) => dumpsCore(status)) ??
      own.find(({ status = 0 }) => hasGivenUp && status > 0);
    if (dead)
      return `${dead.name} on ${node.name} has died with ${describeExit(dead.status ?? 0)}, and its parent lives on`;
    const [lost] = last?.servers.some((one) => isAmong(programs, one)) ? [] : (last?.servers ?? []);
    return (
      lost && this.expectationOf(node) && `${lost.name} on ${node.name} has exited, and its wrapper lives on`
    );
  }

  /** Whether the last reading found no server on a node whose like have one. It may only be late. */
  lacksServer(node: Node): boolean {
    const [expected, { programs = [] } = {}] = [this.expectationOf(node), this.readings.get(node)];
    return expected !== undefined && !programs.some(({ hasSocket }) => hasSocket || !expected.withSocket);
  }

  /** A `status` command has the last word on a daemon. */
  private isWatched(node: Node): boolean {
    return roleOf(this.parts.system, node).commands.status !== undefined;
  }

  private expectationOf(node: Node): { readonly withSocket: boolean } | undefined {
    return this.isWatched(node) || !node.isReady ? undefined : this.served.get(node.role);
  }

  private learn(role: string): void {
    if (this.served.has(role)) return;
    const nodes = this.parts.cluster.nodes.filter((node) => node.role === role);
    const servers = nodes.flatMap((node) => this.readings.get(node)?.servers[0] ?? []);
    if (2 * servers.length > nodes.length)
      this.served.set(role, { withSocket: servers.every(({ hasSocket }) => hasSocket) });
  }
}
