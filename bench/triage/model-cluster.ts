// The demo without processes or time: who hears whom, who leads, what each node logs, and the demo's own traps.
import { pathToFileURL } from "node:url";
import { packageFile } from "../../src/base/package-files.js";
import { type NodeState, Topology } from "../../src/cluster/cluster-view.js";
import type { Line } from "../../src/triage/trials.js";

interface Progress {
  reached: number;
  advance(happening: string, random: () => number): string | undefined;
}

const happenings: { Progress: new (trap: unknown) => Progress; TRAPS: Record<string, unknown> } =
  await import(pathToFileURL(packageFile("systems/demo/dist/happenings.mjs")).href);

const TRAPS: Record<string, unknown> = {
  ...happenings.TRAPS,
  // In the demo this one is a defect of its own, in the checkpoint.
  "pause-then-restart": {
    order: ["frozen", "stopping", "booted"],
    clearedBy: ["lost a peer", "lost all peers", "peer restarted", "stayed down"],
  },
};

export class ModelNode {
  readonly role = "node";
  state: NodeState = "down";
  life = 0;
  isEmpty = true;
  isFrozen = false;
  leads = false;
  readonly table = new Map<ModelNode, { life: number; isUp: boolean }>();

  constructor(
    readonly name: string,
    readonly progress: Progress,
  ) {}

  get isAlone(): boolean {
    return ![...this.table.values()].some(({ isUp }) => isUp);
  }
}

export class ModelCluster {
  readonly nodes: ModelNode[];
  readonly view: Topology<ModelNode>;
  /** Each is `from>to`. */
  readonly cuts = new Set<string>();
  lines: Line[] = [];
  hasFailed = false;
  private leader: ModelNode | undefined;

  constructor(
    bug: string,
    readonly random: () => number,
  ) {
    this.nodes = ["n1", "n2", "n3"].map((name) => new ModelNode(name, new happenings.Progress(TRAPS[bug])));
    this.view = new Topology({
      roles: [{ name: "node", quorum: "majority", passive: false }],
      nodes: () => this.nodes,
      sideOf: () => "",
      lastLeaders: () => [this.leader?.name],
    });
    for (const node of this.nodes) this.start(node);
    this.wait();
  }

  start(node: ModelNode): void {
    Object.assign(node, { state: "up", life: node.life + 1, isFrozen: false });
    node.table.clear();
    this.tell(node, node.isEmpty ? "booted empty" : "booted", "release * listening on * with * entries");
    node.isEmpty = false;
    this.greet();
  }

  end(node: ModelNode, isGraceful: boolean): void {
    if (isGraceful && node.leads)
      this.tell(node, undefined, "stepped down: stopping", "released the resource");
    if (isGraceful) this.tell(node, "stopping", "stopped");
    else node.progress.reached = 0;
    Object.assign(node, { state: "down", leads: false });
  }

  resume(node: ModelNode): void {
    node.state = "up";
    if (node.isFrozen) this.tell(node, "frozen", "woke after being frozen for * ms");
    node.isFrozen = false;
    this.greet();
  }

  /** Long enough for every failure detector and election. */
  wait(): void {
    for (const node of this.nodes) node.isFrozen ||= node.state === "paused";
    for (const node of this.view.down) this.tell(node, "stayed down");
    this.greet();
    const hasMajority = (node: ModelNode): boolean =>
      node.state === "up" && this.nodes.some((peer) => this.hears(node, peer) && this.hears(peer, node));
    if (!this.leader?.leads || !hasMajority(this.leader)) this.leader = undefined;
    for (const node of this.view.up) {
      this.depose(node);
      for (const [peer, entry] of node.table) {
        if (!entry.isUp || this.hears(node, peer)) continue;
        entry.isUp = false;
        this.tell(node, node.isAlone ? "lost all peers" : "lost a peer", "peer * lost");
      }
    }
    const able = this.nodes.filter(hasMajority);
    const heir = this.leader ? undefined : able[Math.floor(this.random() * able.length)];
    if (!heir) return;
    [this.leader, heir.leads] = [heir, true];
    this.tell(heir, "took office", "became leader in term *", "acquired the resource");
  }

  private depose(node: ModelNode): void {
    if (!node.leads || node === this.leader) return;
    node.leads = false;
    this.tell(node, "was deposed", "stepped down: no majority", "released the resource");
  }

  private hears(node: ModelNode, peer: ModelNode): boolean {
    return peer !== node && peer.state === "up" && !this.cuts.has(`${peer.name}>${node.name}`);
  }

  private greet(): void {
    for (const node of this.view.up)
      for (const peer of this.nodes.filter((other) => this.hears(node, other))) {
        const entry = node.table.get(peer);
        if (entry && entry.life !== peer.life)
          this.tell(node, "peer restarted", ...(entry.isUp ? ["peer * restarted"] : []));
        else if (entry && node.isAlone) this.tell(node, "was reconnected");
        if (!entry?.isUp) this.tell(node, undefined, "peer * joined");
        node.table.set(peer, { life: peer.life, isUp: true });
      }
  }

  private tell(
    { name: node, progress }: ModelNode,
    happening: string | undefined,
    ...templates: readonly string[]
  ): void {
    for (const template of templates)
      if (!this.lines.some((line) => line.node === node && line.template === template))
        this.lines.push({ node, template, time: 0, isLate: false });
    if (happening && progress.advance(happening, this.random)) this.hasFailed = true;
  }
}
