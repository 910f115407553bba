import { EventEmitter, setMaxListeners } from "node:events";
import type { Node } from "../../cluster/node.js";
import { type Checker, CLOCK_JUMP, type KeyUse, USUAL_KEY_USE } from "../../history/checker.js";
import { checkerOf } from "../../history/checkers/index.js";
import type { Operation } from "../../history/operation.js";
import type { Workload } from "../../system/schema/workload.js";
import type { ObservedParts } from "../observe/observations.js";
import { wholeNumbersFrom } from "../plan/draws.js";
import { Availability } from "./availability.js";
import { Caller, type Dispatcher } from "./caller.js";
import { CheckerClient } from "./checker-client.js";
import type { Key } from "./key.js";
import { Keys } from "./keys.js";
import { changesNothing, now, readOf } from "./recording.js";
import { Subscriber } from "./subscriber.js";

/** A jump of a clock has happened within so long of its announcement. */
const JUMP_MS = 2000;

interface TrafficEvents {
  /** All the operations on keys that are done with. */
  record: [operations: readonly Operation[]];
}

/** A workload on one cluster: its clients, the keys that they use, and how well they are served. */
export class Traffic extends EventEmitter<TrafficEvents> implements Dispatcher {
  /** Those of its type, if it has one. */
  readonly rules: Checker | undefined;
  keys: Keys;
  availability: Availability;
  pace: "steady" | "burst" | "idle" = "steady";
  /** How many writes have succeeded on this cluster at each pace. */
  writes = { steady: 0, burst: 0 };
  /** Whether the clients can read a whole key. */
  canRead: boolean;
  /** Whether its clients have written and read on this cluster. */
  hasWorked = false;
  lastError: string | undefined;
  primary: Node | undefined;
  readonly checker: CheckerClient;
  private readonly keyUse: KeyUse;
  private running:
    | {
        readonly stop: AbortController;
        readonly seed: number;
        readonly nodes: Set<Node>;
        readonly callers: Caller[];
      }
    | undefined;
  private hired = 0;
  private jump: { readonly node: string; readonly start: number; readonly end: number } | undefined;

  constructor(
    readonly parts: ObservedParts,
    readonly workload: Workload,
  ) {
    super();
    const { cluster } = parts;
    const { type, hasModel, file, name, budget, consistency } = workload;
    const model = type && !hasModel ? type : { file, workload: name };
    this.checker = new CheckerClient({ model, options: { budget, consistency } });
    this.rules = type && checkerOf(type);
    this.keyUse = { ...USUAL_KEY_USE, ...this.rules?.keys };
    this.keys = this.newKeys();
    this.availability = this.measureAnew();
    this.canRead = type !== undefined && this.keyUse.isRead;
    cluster.on("membership", () => this.hire()).on("change", () => this.availability.look());
    cluster.on("action", ({ name: node }, action) => {
      if (action === "advance-clock") this.jump = { node, start: now(), end: now() + JUMP_MS };
      if (action !== "configure") this.availability.acted(action, node);
    });
    cluster.on("struck", () => this.availability.struck());
    cluster.closing.addEventListener("abort", () => void this.checker.close());
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  get isEventual(): boolean {
    return this.rules?.isEventual?.(this.workload.consistency) === true;
  }

  /** Whether reads may be stale, so that each node which answers them must catch up. */
  get mustCatchUp(): boolean {
    return this.isEventual && this.keyUse.isReadEverywhere;
  }

  /** The nodes that must each try a final read. For an old key or with `follow`, those are the ones that have answered one. */
  readersOf(key: Key): string[] {
    if (!this.mustCatchUp) return [];
    const { quorate } = this.parts.topology;
    const able = this.hosts.flatMap((node) => (quorate.includes(node) ? node.name : []));
    if (key.past.length === 0 && !this.workload.follow) return able;
    const { finalReaders } = key;
    return able.filter((node) => finalReaders.includes(node));
  }

  get bursts(): boolean {
    return this.keyUse.bursts;
  }

  get isResting(): boolean {
    return this.availability.isResting;
  }

  /** Whether a sound system would be serving the clients, given time. */
  get isOwedService(): boolean {
    const { topology, cluster } = this.parts;
    return (
      this.isRunning &&
      topology.hasQuorum &&
      !cluster.faults.isTurbulent &&
      this.hosts.some((node) => topology.quorate.includes(node))
    );
  }

  get gapMs(): number {
    if (this.pace === "burst" && this.bursts) return 0;
    const [{ clients, rate, follow }, hosts] = [this.workload, this.hosts.length];
    // Those that stay on the other nodes make next to no calls.
    return (1000 * (clients * hosts - (follow ? hosts - 1 : 0))) / rate;
  }

  private get hosts(): readonly Node[] {
    const { roles } = this.workload;
    return roles
      ? this.parts.cluster.nodes.filter(({ role }) => roles.includes(role))
      : this.parts.topology.all;
  }

  start(seed: number): void {
    this.running = { stop: new AbortController(), seed, nodes: new Set(), callers: [] };
    setMaxListeners(0, this.running.stop.signal);
    this.availability = this.measureAnew();
    this.hire();
  }

  /** What is still under way is recorded as unknown. */
  stop(): void {
    this.running?.stop.abort();
    this.running = undefined;
    for (const key of this.keys.open) {
      this.record(key.operations.slice(key.past.length));
      this.keys.forget(key);
    }
    this.keys = this.newKeys();
    [this.pace, this.writes] = ["steady", { steady: 0, burst: 0 }];
    this.hasWorked = false;
    this.primary = undefined;
  }

  setPace(pace: Traffic["pace"]): void {
    if ((pace === "idle") !== (this.pace === "idle")) this.availability.rest(pace === "idle");
    this.pace = pace;
  }

  /** Makes no new call but owed reads while `work` lasts, so that the nodes can be compared, or be heard at rest. */
  async resting<T>(work: () => Promise<T>): Promise<T> {
    const { availability } = this;
    availability.rest(true);
    return work().finally(() => availability.rest(false));
  }

  /** A key that was only read again is on record already. */
  retire(keys: readonly Key[]): void {
    for (const key of keys) {
      this.keys.forget(key);
      if (key.past.length > 0) continue;
      const { name, filler, operations } = key;
      this.record(operations);
      if (this.workload.reread) this.keys.archive.add(name, filler.length, operations);
    }
  }

  ended(key: Key, operation: Operation): void {
    const { f, value, result, outcome, error } = operation;
    // A lock that is taken, or a queue that is empty, does not show that the system takes writes.
    const isInVain = f === readOf(this.workload) && (result === false || result === null);
    const isRead = isInVain || changesNothing(this.workload, operation);
    this.lastError = error ?? this.lastError;
    this.availability.count(isRead ? "reads" : "writes", operation);
    const { jump } = this;
    if (this.rules?.needsTimers && jump && jump.end > key.timedFrom) {
      key.add({ key: key.name, client: "monkey", f: CLOCK_JUMP, outcome: "ok", ...jump });
      key.timedFrom = jump.end;
    }
    if (outcome !== "ok") return;
    if (f === "dequeue" && operation.final) this.keys.owed.drained(key, result);
    if (isRead && operation.node) this.keys.owed.refusals.answered(operation.node, false);
    this.canRead ||= isRead && !this.rules;
    if (!isRead) this.writes[this.pace === "burst" ? "burst" : "steady"]++;
    if (!isRead && this.workload.follow) this.primary = this.parts.cluster.named(operation.node);
    if (result !== false)
      key.seen = (isRead ? result : Array.isArray(value) ? value.at(-1) : value) ?? key.seen;
  }

  isConnected(node: Node): boolean {
    return this.running?.callers.some((caller) => caller.isConnectedTo(node)) === true;
  }

  couldNotConnect(error: string): void {
    this.lastError = error;
    this.availability.count("writes", {
      outcome: "failed",
      start: now(),
      end: now(),
      error: `cannot connect: ${error}`,
    });
  }

  private record(operations: Operation[]): void {
    this.emit(
      "record",
      operations.sort((a, b) => a.start - b.start),
    );
  }

  private newKeys(): Keys {
    return new Keys(this.keyUse, this.rules?.readKey !== undefined);
  }

  private measureAnew(): Availability {
    return new Availability(() => this.isOwedService, now);
  }

  /** Gives each node that has none its clients. They go when it does. */
  private hire(): void {
    if (!this.running) return;
    const { stop, seed, nodes, callers } = this.running;
    const report = (error: unknown): void => this.parts.cluster.health.report(error);
    for (const node of this.hosts.filter((one) => !nodes.has(one))) {
      nodes.add(node);
      for (let count = 0; count < this.workload.clients; count++) {
        const between = wholeNumbersFrom(`${seed} ${node.name} ${count}`);
        const caller = new Caller(++this.hired, node, count > 0, between, this, stop.signal);
        callers.push(caller);
        caller.run().catch(report);
      }
      if (this.workload.type !== "stream") continue;
      new Subscriber(++this.hired, node, wholeNumbersFrom(`${seed} ${node.name}`), this, stop.signal)
        .run()
        .catch(report);
    }
  }
}
