import type { Duplex } from "node:stream";
import type { ExecResult } from "../../backends/backend.js";
import type { Duration } from "../../base/duration.js";
import { command, timeLimit, words } from "../../base/schema/parts.js";
import { argument } from "../../base/schema/source.js";
import type { ClusterView, NodeState } from "../../cluster/cluster-view.js";
import { Topology } from "../../cluster/cluster-view.js";
import type { DataFile } from "../../cluster/data-files.js";
import { filesOf } from "../../cluster/data-files.js";
import type { Node } from "../../cluster/node.js";
import { findDaemon } from "../../cluster/processes.js";
import { nodeFaults } from "../../faults/index.js";
import type { NodeBasics, Node as PublicNode } from "../../system/node-api.js";
import { roleOf } from "../../system/system.js";
import type { Episode } from "../judge/episode.js";
import { act, faultContext, withFaults } from "./acting.js";

/** A node as a test sees it. Once its episode is over it refuses, so a stray test cannot touch the next. */
class NodeHandle implements NodeBasics {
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

  async runs(daemon: string): Promise<boolean> {
    this.#episode.signal.throwIfAborted();
    return (await findDaemon(this.#node, argument("daemon", daemon, words))).length > 0;
  }

  async files(): Promise<readonly DataFile[]> {
    this.#episode.signal.throwIfAborted();
    return filesOf(this.#node.machine);
  }

  upgrade(): void {
    this.#episode.signal.throwIfAborted();
    this.#episode.membership.upgrade(this.#node);
  }

  leave(): Promise<void> {
    return act(this.#episode, () => this.#episode.membership.remove(this.#node));
  }

  mayFail(): void {
    this.#episode.signal.throwIfAborted();
    this.#episode.observed.cluster.excuses.allowFailure(this.name);
  }

  mayBeFenced(): void {
    this.#episode.signal.throwIfAborted();
    this.#episode.observed.cluster.excuses.allowFencing(this.name);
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
}

export interface EpisodeView {
  readonly view: ClusterView<PublicNode>;
  handleOf(node: Node): PublicNode;
}

const views = new WeakMap<Episode, EpisodeView>();

/** The cluster as an episode's tests and audits see it. A node has the same handle throughout. */
export function viewOf(episode: Episode): EpisodeView {
  const known = views.get(episode);
  if (known) return known;
  const { system, cluster, seen } = episode.observed;
  const handles = new Map<Node, PublicNode>();
  const handleOf = (node: Node): PublicNode => {
    const handle =
      handles.get(node) ??
      withFaults(new NodeHandle(node, episode), nodeFaults(node, faultContext(episode)), episode);
    handles.set(node, handle);
    return handle;
  };

  const view = new Topology({
    roles: system.roles,
    nodes: () => cluster.nodes.map(handleOf),
    sideOf: (name) => cluster.faults.sideOf(name),
    lastLeader: () => seen.leadership.leader,
  });
  views.set(episode, { view, handleOf });
  return { view, handleOf };
}
