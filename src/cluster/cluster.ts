import { randomBytes } from "node:crypto";
import { EventEmitter, setMaxListeners } from "node:events";
import type { Backend, FaultKind, LogEndpoint, MachineSpec } from "../backends/backend.js";
import { whyNoFault } from "../backends/backend.js";
import { MOST_AT_ONCE } from "../backends/harness-limits.js";
import { allFinished } from "../base/deadline.js";
import { HarnessError, Unavailable } from "../base/errors.js";
import { Gate } from "../base/pending.js";
import { LogStore } from "../log/store.js";
import type { UdpSender } from "../log/syslog/udp-listener.js";
import { udpWarning } from "../log/syslog/udp-listener.js";
import type { ActiveFault, Fault } from "./active-faults.js";
import { Faults } from "./active-faults.js";
import { excuseCores } from "./cores.js";
import { FaultProofs } from "./fault-proofs.js";
import { requireRoom } from "./free-space.js";
import { Health } from "./health.js";
import { LogIntake } from "./log-intake.js";
import { LogLosses } from "./log-losses.js";
import type { NodeAction, NodeHome, NodeSpec } from "./node.js";
import { Node } from "./node.js";

export interface ClusterEvents {
  action: [node: Node, action: NodeAction, detail?: string];
  /** It went down by no order of the test, but as the test allowed. */
  casualty: [node: Node];
  misbehaved: [node: Node, message: string, timedOut: boolean];
  trouble: [error: unknown];
  /** A node's state, or the faults in force, may be different now. */
  change: [];
  /** A graceful stop has ended, after so much of its time limit. */
  stopped: [ms: number, limitMs: number];
  /** A fault has had no effect, so its test shows nothing. */
  ineffective: [why: string, isForGood?: boolean];
  /** A member was added or removed. */
  membership: [];
  /** Something that the user should know, which is no verdict. */
  note: [text: string];
}

const MAX_DETAIL_CHARS = 1000;

interface Holding extends Omit<ActiveFault, "nodes" | "undo"> {
  inject?(): Promise<void>;
  /** Is called before it is undone, to see whether it has had an effect. */
  prove?(): Promise<void>;
  lift?(): Promise<void>;
}

export function newRunId(): string {
  return `monkey-${randomBytes(4).toString("hex")}`;
}

/** The nodes of one run on one backend, with their faults and their path to the log. */
export class Cluster extends EventEmitter<ClusterEvents> {
  readonly store: LogStore;
  readonly health = new Health((error) => this.emit("trouble", error));
  readonly faults: Faults;
  readonly proofs: FaultProofs;
  readonly losses = new LogLosses();
  /** Each sort of work has its own, so that none can wait for ever behind another. */
  readonly gates = {
    launch: new Gate(MOST_AT_ONCE),
    stop: new Gate(MOST_AT_ONCE),
    ask: new Gate(MOST_AT_ONCE),
  };
  private inOrder: readonly Node[] | undefined;
  private logEndpoint: LogEndpoint | undefined;
  private readonly members = new Map<string, Node>();
  private readonly closer = new AbortController();
  private home: NodeHome | undefined;

  /** `logPosition` is how many lines the run's earlier clusters have logged. */
  constructor(
    readonly backend: Backend,
    readonly runId = newRunId(),
    logPosition = 0,
  ) {
    super();
    this.store = new LogStore((error) => this.emit("trouble", error), logPosition);
    this.faults = new Faults(
      () => this.nodes,
      backend,
      () => this.emit("change"),
    );
    this.proofs = new FaultProofs(backend);
    setMaxListeners(0, this.closer.signal);
  }

  get closing(): AbortSignal {
    return this.closer.signal;
  }

  /** Where a node's own forwarder can send syslog, as `ip:port`. A backend may move it as the first members are added. */
  get syslogAddress(): string {
    return this.logEndpoint ? `${this.logEndpoint.ip}:${this.logEndpoint.port}` : "";
  }

  get nodes(): readonly Node[] {
    this.inOrder ??= [...this.members.values()].sort((a, b) => a.index - b.index);
    return this.inOrder;
  }

  named(name: string | undefined): Node | undefined {
    return name === undefined ? undefined : this.members.get(name);
  }

  async open(signal: AbortSignal): Promise<void> {
    const trouble = (error: Error): void => this.health.report(error);
    this.logEndpoint = await this.backend.open({
      runId: this.runId,
      signal,
      onUdp: (sender) => this.reportUdp(sender),
      onTrouble: trouble,
      onProgress: (text) => this.emit("note", text),
    });
    void this.health.keepPinging(() => this.backend.ping(), this.closing);
    const { server } = this.logEndpoint;
    this.home = {
      gates: this.gates,
      closing: this.closing,
      faults: this.faults,
      store: this.store,
      intake: new LogIntake(server, this.runId, this.store, this, trouble, this.losses),
      lacks: this.backend.lacks,
      acting: (node, action) => this.emit("action", node, action),
      misbehaved: (node, message, timedOut = false) => this.emit("misbehaved", node, message, timedOut),
      casualty: (node) => this.emit("casualty", node),
      changed: () => this.emit("change"),
      stopped: (ms, limitMs) => this.emit("stopped", ms, limitMs),
      trouble,
    };
  }

  /** Adds a member, which is down until it is started. */
  async add(spec: NodeSpec & MachineSpec): Promise<Node> {
    if (!this.home) throw new HarnessError("the cluster is not open");
    const machine = await this.gates.launch.pass(async () => {
      this.closing.throwIfAborted();
      const made = await this.backend.add(spec);
      await excuseCores(made);
      return made;
    });
    const node = new Node(spec, machine, this.home);
    this.members.set(node.name, node);
    this.inOrder = undefined;
    this.emit("membership");
    await this.faults.apply();
    return node;
  }

  async remove(node: Node): Promise<void> {
    await node.destroy();
    this.members.delete(node.name);
    this.inOrder = undefined;
    this.home?.intake.forget(node.name);
    this.emit("membership");
    await this.faults.remove((fault) => fault.nodes.every((name) => name === node.name));
    await this.faults.apply();
    await node.machine.remove();
  }

  require(kind: FaultKind): void {
    const reason = whyNoFault(kind, this.backend.lacks);
    if (reason) throw new Unavailable(reason);
  }

  /** Announces a fault, just before it strikes. */
  strike(action: NodeAction, nodes: readonly Node[], kind: FaultKind, detail?: string): void {
    this.require(kind);
    this.faults.struck(kind);
    for (const [at, node] of nodes.entries())
      this.emit("action", node, action, at === 0 ? detail?.slice(0, MAX_DETAIL_CHARS) : undefined);
  }

  /** Puts a fault in force until it is undone, at the latest when its test ends. */
  async hold(action: NodeAction, nodes: readonly Node[], holding: Holding, detail?: string): Promise<Fault> {
    const { inject, prove, lift, ...rest } = holding;
    this.require(rest.kind);
    const undo = async (): Promise<void> => {
      if (this.faults.active.includes(fault)) await prove?.();
      const why = this.faults.active.includes(fault) && (await this.proofs.whyIneffective(fault));
      if (!this.faults.active.includes(fault)) return;
      if (why) this.emit("ineffective", why);
      for (const node of nodes) this.emit("action", node, "heal", rest.kind);
      await this.faults.remove((other) => other === fault);
      await lift?.();
    };
    const fault: ActiveFault = { ...rest, nodes: nodes.map(({ name }) => name), isHeld: true, undo };
    await this.proofs.begin(fault);
    this.strike(action, nodes, rest.kind, detail);
    await this.faults.add(fault, inject);
    return fault;
  }

  /** The node that alone has this address or, failing that, this host name. */
  at(address: string, host: string | undefined): Node | undefined {
    const owners = [...this.members.values()].filter((node) => node.machine.ip === address);
    return owners.length === 1 ? owners[0] : this.named(host?.split(".")[0]);
  }

  /** A log that cannot be flushed may have lost lines, so that is a breakdown even if a test catches it. */
  async flush(isLast = false): Promise<void> {
    await allFinished(this.nodes.map((node) => node.flush(isLast))).catch((error: unknown) => {
      this.health.report(error);
      throw error;
    });
  }

  /** Looks for a cause in the harness of what has gone wrong. It may name one better than its first sign did. */
  async diagnose(): Promise<Error | undefined> {
    try {
      await this.backend.ping();
      await this.backend.inspect();
      await requireRoom(this.nodes.map(({ machine }) => machine));
    } catch (error) {
      this.health.traceTo(error as Error);
    }
    return this.health.breakdown;
  }

  /** Back to how it was before boot: every node down, with an empty folder, and no fault in force. */
  async reset(): Promise<void> {
    await allFinished(this.nodes.map((node) => node.destroy()));
    await allFinished(this.nodes.map(({ machine }) => machine.dropConnections()));
    await this.faults.forgetHarm();
    await this.faults.remove(() => true);
    await allFinished(this.nodes.map(({ machine }) => machine.wipe().then(() => excuseCores(machine))));
    this.faults.recovered();
    for (const node of this.nodes) Object.assign(node, { mayFail: false, isCasualty: false });
  }

  /** Removes everything or, with `keep`, returns how to reach what is left standing. */
  async close(keep = false): Promise<readonly string[]> {
    this.closer.abort();
    this.removeAllListeners("misbehaved").removeAllListeners("trouble");
    try {
      if (keep) return await this.backend.keep();
      await this.backend.close();
      return [];
    } finally {
      await this.home?.intake.close();
    }
  }

  private reportUdp({ address, host }: UdpSender): void {
    this.losses.add(udpWarning(this.at(address, host)?.name ?? address, this.syslogAddress));
  }
}
