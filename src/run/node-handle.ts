import type { Duplex } from "node:stream";
import type { ExecResult } from "../cluster/backend.js";
import type { ClusterView, NodeState } from "../cluster/cluster-view.js";
import { Topology } from "../cluster/cluster-view.js";
import type { Fault } from "../cluster/faults.js";
import type { Node } from "../cluster/node.js";
import { HarnessError } from "../errors.js";
import { command, timeLimit } from "../system/schema-parts.js";
import { parseSource, sourceOf } from "../system/source.js";
import type { Duration } from "../system/spec.js";
import type { Node as PublicNode } from "../system/test-api.js";
import type { Episode } from "./episode.js";

/** The test cannot run, now or, if `forGood`, on this system and backend at all. */
export class NotApplicable extends Error {
  constructor(
    reason: string,
    readonly forGood: boolean,
  ) {
    super(reason);
  }
}

/** A node as a test sees it. Once its episode is over it refuses, so a stray test cannot touch the next. */
class NodeHandle implements PublicNode {
  readonly name: string;
  readonly index: number;
  readonly ip: string;
  readonly port: number;
  readonly ports: Readonly<Record<string, number>>;
  readonly dir: string;
  readonly #node: Node;
  readonly #episode: Episode;

  constructor(node: Node, episode: Episode) {
    this.#node = node;
    this.#episode = episode;
    this.name = node.name;
    this.index = node.index;
    this.ip = node.machine.ip;
    this.port = node.machine.ports[0] ?? 0;
    this.ports = episode.rig.placeholders.portsOf(node);
    this.dir = node.machine.dir;
  }

  get state(): NodeState {
    return this.#node.state;
  }

  get facts(): Readonly<Record<string, string>> {
    return this.#episode.rig.placeholders.factsOf(this.#node);
  }

  toString(): string {
    return this.name;
  }

  start(): Promise<void> {
    return this.#act(() => this.#node.start());
  }

  stop(): Promise<Fault> {
    return this.#inject(() => this.#node.stop(this.#episode.limits.stop));
  }

  crash(): Promise<Fault> {
    return this.#inject(() => this.#node.crash());
  }

  pause(): Promise<Fault> {
    return this.#inject(() => this.#node.pause());
  }

  async isolate(): Promise<Fault> {
    const lack = this.#episode.rig.cluster.backend.lacks.partition;
    if (lack) throw new NotApplicable(`it needs a partition, but ${lack}`, true);
    return this.#inject(() => this.#node.isolate());
  }

  async exec(words: string | readonly string[], options?: { timeout?: Duration }): Promise<ExecResult> {
    this.#episode.signal.throwIfAborted();
    return this.#node.exec(parseSource(sourceOf("exec", words), command), this.#limitOf(options?.timeout));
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
    return timeout === undefined
      ? this.#episode.limits.audit
      : parseSource(sourceOf("timeout", timeout), timeLimit);
  }

  async #inject(inject: () => Promise<Fault>): Promise<Fault> {
    const { kind, undo } = await this.#act(inject);
    return { kind, undo: () => this.#act(undo) };
  }

  /** An action that fails leaves the cluster in doubt, so it ends the test even if the test catches it. */
  async #act<T>(action: () => Promise<T>): Promise<T> {
    const episode = this.#episode;
    episode.signal.throwIfAborted();
    const result = await episode.act(action()).catch((error: unknown) => {
      throw episode.trouble(error);
    });
    episode.signal.throwIfAborted();
    return result;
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
  const { system, cluster, seen } = episode.rig;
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
    quorum: system.quorum,
    nodes: () => cluster.nodes.map(handleOf),
    sideOf: (name) => cluster.faults.sideOf(name),
    lastLeader: () => seen.leadership.leader,
  });
  views.set(episode, { view, handleOf, nodeOf });
  return { view, handleOf, nodeOf };
}
