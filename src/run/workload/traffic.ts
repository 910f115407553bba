import { EventEmitter, setMaxListeners } from "node:events";
import type { Node } from "../../cluster/node.js";
import type { Dice } from "../../history/checker.js";
import { CHECKERS } from "../../history/checkers/index.js";
import type { Operation } from "../../history/operation.js";
import type { Workload } from "../../system/schema/workload.js";
import type { ObservedParts } from "../observe/observations.js";
import { wholeNumbersFrom } from "../plan/draws.js";
import { Availability } from "./availability.js";
import { Caller, type Dispatcher, now, readOf } from "./caller.js";
import { CheckerClient } from "./checker-client.js";
import { type Key, Keys } from "./keys.js";

interface TrafficEvents {
  /** All the operations on keys that are done with. */
  record: [operations: readonly Operation[]];
}

/** A workload on one cluster: its clients, the keys that they use, and how well they are served. */
export class Traffic extends EventEmitter<TrafficEvents> implements Dispatcher {
  keys = new Keys();
  availability: Availability;
  /** The keys that are waiting for a read, each with the moment after which that must begin. */
  readonly owed = new Map<Key, number>();
  /** Whether the clients can read a whole key. Only a workload with functions of its own may not. */
  canRead: boolean;
  /** Whether its clients have written and read on this cluster. */
  hasWorked = false;
  lastError: string | undefined;
  primary: Node | undefined;
  readonly checker: CheckerClient;
  private running:
    | { readonly stop: AbortController; readonly seed: number; readonly nodes: Set<Node> }
    | undefined;
  private callers = 0;

  constructor(
    readonly parts: ObservedParts,
    readonly workload: Workload,
  ) {
    super();
    const { cluster } = parts;
    const { type, hasModel, file, name, budget } = workload;
    this.checker = new CheckerClient({ model: type && !hasModel ? type : { file, workload: name }, budget });
    this.availability = this.measureAnew();
    this.canRead = type !== undefined;
    cluster.on("membership", () => this.hire()).on("change", () => this.availability.look());
    cluster.on(
      "action",
      ({ name: node }, action) => action === "configure" || this.availability.acted(action, node),
    );
    cluster.on("struck", () => this.availability.struck());
    cluster.closing.addEventListener("abort", () => void this.checker.close());
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  get isEventual(): boolean {
    return this.workload.type !== undefined && CHECKERS[this.workload.type].isEventual === true;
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
    this.running = { stop: new AbortController(), seed, nodes: new Set() };
    setMaxListeners(0, this.running.stop.signal);
    this.availability = this.measureAnew();
    this.hire();
  }

  /** What is still under way is recorded as unknown. */
  stop(): void {
    this.running?.stop.abort();
    this.running = undefined;
    this.owed.clear();
    for (const { operations, past } of this.keys.open) this.record(operations.slice(past.length));
    this.keys = new Keys();
    this.hasWorked = false;
    this.primary = undefined;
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
      this.record(key.operations);
      if (this.workload.reread) this.keys.archive.add(key.name, key.operations);
    }
  }

  /** The final read of a retired key must come after its last write has ended. */
  owedRead(): Key | undefined {
    const isWriting = ({ underWay }: Key): boolean =>
      [...underWay].some(({ f }) => f !== readOf(this.workload));
    const ready = [...this.owed.keys()].filter((key) => !key.isRetired || !isWriting(key));
    return ready.find(({ underWay }) => underWay.size === 0) ?? ready[0];
  }

  pickKey(between: Dice["between"]): Key {
    return this.keys.pick(between);
  }

  ended(key: Key, operation: Operation): void {
    const { f, value, result, outcome, error, start, end } = operation;
    const isRead = f === readOf(this.workload);
    this.lastError = error ?? this.lastError;
    this.availability.count(isRead ? "reads" : "writes", operation);
    if (!isRead && key.isRetired && this.owed.has(key)) this.owed.set(key, end);
    if (outcome !== "ok") return;
    this.canRead ||= isRead;
    if (!isRead && this.workload.follow) this.primary = this.parts.cluster.named(operation.node);
    if (isRead && start > (this.owed.get(key) ?? start)) this.owed.delete(key);
    if (result !== false) key.seen = (isRead ? result : [value].flat().at(-1)) ?? key.seen;
  }

  couldNotConnect(error: string): void {
    this.lastError = error;
    this.availability.count("writes", { outcome: "failed", start: now(), end: now() });
  }

  private record(operations: Operation[]): void {
    this.emit(
      "record",
      operations.sort((a, b) => a.start - b.start),
    );
  }

  private measureAnew(): Availability {
    return new Availability(() => this.isOwedService, now);
  }

  /** Gives each node that has none its clients. They go when it does. */
  private hire(): void {
    if (!this.running) return;
    const { stop, seed, nodes } = this.running;
    for (const node of this.hosts.filter((one) => !nodes.has(one))) {
      nodes.add(node);
      for (let count = 0; count < this.workload.clients; count++) {
        const between = wholeNumbersFrom(`${seed} ${node.name} ${count}`);
        new Caller(++this.callers, node, count > 0, between, this)
          .run(stop.signal)
          .catch((error: unknown) => this.parts.cluster.health.report(error));
      }
    }
  }
}
