import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { z } from "zod";
import type { ExecResult } from "../../backends/backend.js";
import { HarnessError } from "../../base/errors.js";
import { command, duration, oneOf, size, timeLimit, words } from "../../base/schema/parts.js";
import type { Fault } from "../../cluster/active-faults.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { ClusterView, NodeState } from "../../cluster/cluster-view.js";
import { Topology } from "../../cluster/cluster-view.js";
import type { Damage, DataFile } from "../../cluster/disk.js";
import { filesOf } from "../../cluster/disk.js";
import { partition, resetConnections } from "../../cluster/network-faults.js";
import type { Node } from "../../cluster/node.js";
import {
  corrupt,
  fillDisk,
  loseData,
  sendSignal,
  shiftClock,
  slowDown,
  squeezeMemory,
} from "../../cluster/node-faults.js";
import { findDaemon } from "../../cluster/processes.js";
import { roleOf } from "../../system/model.js";
import type { Duration, Size } from "../../system/spec.js";
import type { Node as PublicNode } from "../../system/test-api.js";
import type { Episode } from "../judge/episode.js";
import { act, argument, inject } from "./acting.js";

const signalName = oneOf("a signal", Object.keys(constants.signals));
const cpuShare = z.number().min(0.03, "must be at least 0.03.").max(1, "must be at most 1.");
const place = z.int().min(0, "must not be negative.");
const damageSchema = z.union([z.strictObject({ truncateTo: place }), z.strictObject({ flipBit: place })], {
  error: "must be { truncateTo: BYTES } or { flipBit: NUMBER }.",
});

/** A node as a test sees it. Once its episode is over it refuses, so a stray test cannot touch the next. */
class NodeHandle implements PublicNode {
  readonly name: string;
  readonly role: string;
  readonly index: number;
  readonly ip: string;
  readonly port: number;
  readonly ports: Readonly<Record<string, number>>;
  readonly dir: string;
  readonly daemons: readonly string[];
  readonly #node: Node;
  readonly #episode: Episode;

  constructor(node: Node, episode: Episode) {
    this.#node = node;
    this.#episode = episode;
    this.name = node.name;
    this.role = node.role;
    this.daemons = roleOf(episode.observed.system, node).daemons;
    this.index = node.index;
    this.ip = node.machine.ip;
    this.port = node.machine.ports[0] ?? 0;
    this.ports = episode.observed.placeholders.portsOf(node);
    this.dir = node.machine.dir;
  }

  get state(): NodeState {
    return this.#node.state;
  }

  get facts(): Readonly<Record<string, string>> {
    return this.#episode.observed.placeholders.factsOf(this.#node);
  }

  toString(): string {
    return this.name;
  }

  start(): Promise<void> {
    return act(this.#episode, () => this.#node.start());
  }

  stop(): Promise<Fault> {
    return this.#inject((_, node) => node.stop(this.#episode.limits.stop));
  }

  kill(): Promise<Fault> {
    return this.#inject((_, node) => node.kill());
  }

  crash(): Promise<Fault> {
    return this.#inject((_, node) => node.crash());
  }

  pause(): Promise<Fault> {
    return this.#inject((_, node) => node.pause());
  }

  isolate(): Promise<Fault> {
    return this.#inject((cluster, node) => partition(cluster, [[node]]));
  }

  signal(signal: NodeJS.Signals, daemon?: string): Promise<Fault> {
    return this.#inject((cluster, node) =>
      sendSignal(
        cluster,
        node,
        argument("signal", signal, signalName),
        argument("daemon", daemon, words.optional()),
      ),
    );
  }

  async runs(daemon: string): Promise<boolean> {
    this.#episode.signal.throwIfAborted();
    return (await findDaemon(this.#node, argument("daemon", daemon, words))).length > 0;
  }

  resetConnections(): Promise<number> {
    return act(this.#episode, () => resetConnections(this.#episode.observed.cluster, this.#node));
  }

  slow(share: number): Promise<Fault> {
    return this.#inject((cluster, node) => slowDown(cluster, node, argument("slow", share, cpuShare)));
  }

  limitMemory(headroom: Size): Promise<Fault> {
    return this.#inject((cluster, node) =>
      squeezeMemory(cluster, node, argument("limitMemory", headroom, size)),
    );
  }

  fillDisk(): Promise<Fault> {
    return this.#inject(fillDisk);
  }

  shiftClock(offset: Duration): Promise<Fault> {
    const [, sign, amount] = /^\s*([+-]?)(.*)$/s.exec(offset) ?? [];
    return this.#inject((cluster, node) =>
      shiftClock(cluster, node, (sign === "-" ? -1 : 1) * argument("shiftClock", amount, duration)),
    );
  }

  loseData(): Promise<Fault> {
    return this.#inject(loseData);
  }

  async files(): Promise<readonly DataFile[]> {
    this.#episode.signal.throwIfAborted();
    return filesOf(this.#node.machine);
  }

  corrupt(path: string, damage: Damage): Promise<Fault> {
    return this.#inject((cluster, node) =>
      corrupt(cluster, node, path, argument("corrupt", damage, damageSchema)),
    );
  }

  upgrade(): void {
    this.#episode.signal.throwIfAborted();
    this.#episode.observed.membership.upgrade(this.#node);
  }

  leave(): Promise<void> {
    return act(this.#episode, () => this.#episode.observed.membership.remove(this.#node));
  }

  mayFail(): void {
    this.mayBeFenced();
    this.#episode.harmed.add(this.name);
    this.#episode.healed.delete(this.#node);
    this.#node.mayFail = true;
  }

  mayBeFenced(): void {
    this.#episode.signal.throwIfAborted();
    this.#episode.fenceable.add(this.name);
  }

  async exec(line: string | readonly string[], options?: { timeout?: Duration }): Promise<ExecResult> {
    this.#episode.signal.throwIfAborted();
    return this.#node.exec(argument("exec", line, command), this.#limitOf(options?.timeout));
  }

  async dial(port = this.port, options?: { from?: PublicNode; timeout?: Duration }): Promise<Duplex> {
    const { signal } = this.#episode;
    signal.throwIfAborted();
    const socket = await this.#node.dial(port, this.#limitOf(options?.timeout), options?.from?.name);
    // A reset is the usual end of a connection in a test, and no reason to take the controller down.
    socket.on("error", () => {});
    if (signal.aborted) return socket.destroy();
    signal.addEventListener("abort", () => socket.destroy());
    return socket;
  }

  #limitOf(timeout: Duration | undefined): number {
    return timeout === undefined ? this.#episode.limits.audit : argument("timeout", timeout, timeLimit);
  }

  #inject(fault: (cluster: Cluster, node: Node) => Promise<Fault>): Promise<Fault> {
    return inject(this.#episode, () => fault(this.#episode.observed.cluster, this.#node));
  }
}

export interface EpisodeView {
  readonly view: ClusterView<PublicNode>;
  handleOf(node: Node): PublicNode;
  nodeOf(handle: PublicNode): Node;
}

const views = new WeakMap<Episode, EpisodeView>();

/** The cluster as an episode's tests and audits see it. A node has the same handle throughout. */
export function viewOf(episode: Episode): EpisodeView {
  const known = views.get(episode);
  if (known) return known;
  const { system, cluster, seen } = episode.observed;
  const handles = new Map<Node, PublicNode>();
  const handleOf = (node: Node): PublicNode => {
    const handle = handles.get(node) ?? new NodeHandle(node, episode);
    handles.set(node, handle);
    return handle;
  };
  const nodeOf = (handle: PublicNode): Node => {
    const node = cluster.named(handle?.name);
    if (!node) throw new HarnessError(`expected a node, but got ${handle}. Is an await missing before pick?`);
    return node;
  };
  const view = new Topology({
    roles: system.roles,
    nodes: () => cluster.nodes.map(handleOf),
    sideOf: (name) => cluster.faults.sideOf(name),
    lastLeader: () => seen.leadership.leader,
  });
  views.set(episode, { view, handleOf, nodeOf });
  return { view, handleOf, nodeOf };
}
