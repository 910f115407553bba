import { setImmediate as nextTick } from "node:timers/promises";
import { race, sleep, TIMED_OUT } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import type { Node } from "../../cluster/node.js";
import type { Checker, NextCall } from "../../history/checker.js";
import type { Operation } from "../../history/operation.js";
import type { Dice, Performance, Turn } from "../../history/turn.js";
import type { Workload } from "../../system/schema/workload.js";
import type { ObservedParts } from "../observe/observations.js";
import { BadWorkload, type Client, Refusal } from "./connection.js";
import type { Key } from "./key.js";
import type { Keys } from "./keys.js";
import type { OwedRead } from "./owed-reads.js";
import { changesNothing, now, plain, readOf, resultOf } from "./recording.js";
import { Session } from "./session.js";

/** How long a client waits after an error, and between two looks at a node that is down. */
export const REST_MS = 100;
/** A client that stays on a node which keeps refusing it waits ever longer, up to this. */
const MOST_REST_MS = 800;
/** A client that has fallen behind its rate makes up for no more than this. */
const MOST_ARREARS_MS = 20;
/** A client that answers from memory would else never let anything else run. */
const TURNS_BETWEEN_TICKS = 64;
const DRAWS_IN_BURST = 3;
/** A call that the workload's type puts together reads a whole key, and gets so many times the time. */
const PERFORMANCE_TIMES = 5;

/** What a caller gets its work from, and gives its results to. */
export interface Dispatcher {
  readonly parts: ObservedParts;
  readonly workload: Workload;
  readonly rules: Checker | undefined;
  readonly keys: Keys;
  readonly isResting: boolean;
  /** The mean time between two turns of one client. */
  readonly gapMs: number;
  /** The node that last took a write, if clients are to follow it. */
  readonly primary: Node | undefined;
  ended(key: Key, operation: Operation): void;
  couldNotConnect(error: string): void;
  /** Whether any client is connected to this node. */
  isConnected(node: Node): boolean;
}

/** One client: it makes one call after another on behalf of one node, which is its home unless it roams. */
export class Caller {
  private readonly session: Session;
  private node: Node;
  private refusals = 0;
  private wasServed = false;

  constructor(
    private readonly number: number,
    private readonly home: Node,
    private readonly roams: boolean,
    private readonly between: Dice["between"],
    private readonly dispatcher: Dispatcher,
    private readonly stop: AbortSignal,
  ) {
    this.node = home;
    this.session = new Session(dispatcher.parts, dispatcher.workload);
  }

  /** Rejects only if the workload is at fault. */
  async run(): Promise<void> {
    const { home, dispatcher, stop } = this;
    try {
      for (let [turns, due] = [1, 0]; dispatcher.parts.cluster.named(home.name) === home; turns++) {
        this.wasServed = false;
        if (this.hasWork) await this.takeTurn();
        this.session.current(this.node);
        if (!this.wasServed && this.hasWork) this.roam();
        const time = performance.now();
        const gapMs = (this.between(0, 2000) / 1000) * dispatcher.gapMs;
        const restMs = Math.min(REST_MS * 2 ** Math.max(0, this.refusals - 1), MOST_REST_MS);
        due = this.owedRead ? time : Math.max(due, time - MOST_ARREARS_MS) + gapMs;
        if (!this.wasServed) due = Math.max(due, time + restMs);
        if (due >= time + 1) await sleep(due - time, stop);
        else if (turns % TURNS_BETWEEN_TICKS === 0) await nextTick();
        stop.throwIfAborted();
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      this.session.close();
    }
  }

  isConnectedTo(node: Node): boolean {
    return this.node === node && this.session.isOpen;
  }

  private get hasWork(): boolean {
    return !this.dispatcher.isResting || this.owedRead !== undefined;
  }

  private get owedRead(): OwedRead | undefined {
    return this.dispatcher.keys.owed.next(this.node.name);
  }

  /** It moves only after an error, so it stays on a deposed primary for as long as that serves it. */
  private roam(): void {
    const { primary = this.node } = this.dispatcher;
    if (this.roams && primary !== this.node) [this.node, this.refusals] = [primary, 0];
  }

  /** A node that is paused is called too, as it may answer once it wakes, from a state that is out of date. */
  private async connect(): Promise<Client | undefined> {
    if (this.node.state === "down") return undefined;
    return this.session.connect(this.node, this.stop).catch((error: unknown) => {
      if (error instanceof BadWorkload || this.stop.aborted) throw error;
      this.dispatcher.couldNotConnect(messageOf(error));
      return undefined;
    });
  }

  private async takeTurn(): Promise<void> {
    const { keys, rules } = this.dispatcher;
    const startedAt = performance.now();
    const client = this.session.current(this.node) ?? (await this.connect());
    if (!client || this.stop.aborted) {
      // A node that takes no more connections may still answer on those that it has.
      if (!this.dispatcher.isConnected(this.node)) keys.owed.failed(this.node.name, startedAt);
      return;
    }
    const owed = this.owedRead;
    if (owed) return this.readKey(owed, client);
    if (this.dispatcher.isResting) return;
    const key = keys.beginTurn(this.between);
    const turn = this.turnOn(key, client, false);
    try {
      if (rules?.play) await rules.play(turn);
      else {
        const { f, value } = this.draw(turn);
        await turn.call(f, value);
      }
    } finally {
      keys.endTurn(key);
    }
  }

  /** A burst is meant to write, so it draws again if it gets a read. */
  private draw(turn: Turn, triesLeft = this.dispatcher.gapMs === 0 ? DRAWS_IN_BURST : 1): NextCall {
    const { rules, workload } = this.dispatcher;
    const { between, unique, has, seen } = turn;
    const next = rules
      ? rules.next?.(turn, has, seen, workload.consistency)
      : workload.generate?.({ between, unique });
    const call = {
      f: `${next?.f}`,
      value: rules ? next?.value : plain(next?.value, `generate of ${workload.name}`),
    };
    return triesLeft > 1 && changesNothing(workload, call) ? this.draw(turn, triesLeft - 1) : call;
  }

  private readKey(owed: OwedRead, client: Client): Promise<void> {
    const { keys, rules, workload } = this.dispatcher;
    const turn = this.turnOn(owed.key, client, owed.isFinal && owed.key.isRetired);
    const read = async (): Promise<boolean> =>
      rules?.readKey ? rules.readKey(turn) : (await turn.call(readOf(workload))).outcome === "ok";
    return keys.owed.attempt(owed, this.node.name, read);
  }

  private turnOn(key: Key, client: Client, isFinal: boolean): Turn {
    const { ttlMs } = this.dispatcher.workload;
    return {
      between: this.between,
      unique: () => key.unique(),
      seen: key.seen,
      ttlMs,
      // What is appended to a large value would hide whether that is whole.
      has: (f) => typeof client[f] === "function" && !(f === "append" && key.filler),
      call: (f, value, perform) => this.call(key, { f, value }, isFinal, perform),
      omit: (f, value) => this.omit(key, this.begin(key, { f, value }, isFinal)),
      wait: (ms) => this.wait(ms),
    };
  }

  /** In the middle of a long turn, it still reads the keys that are waiting for that. */
  private async wait(ms: number): Promise<void> {
    const { session } = this;
    for (const until = performance.now() + ms; ; ) {
      const [owed, leftMs] = [this.owedRead, until - performance.now()];
      if (leftMs <= 0) return;
      const client = owed && session.current(this.node);
      if (owed && client) await this.readKey(owed, client);
      if (!client || !this.wasServed) await sleep(Math.min(leftMs, REST_MS), this.stop);
    }
  }

  private begin(key: Key, { f, value }: NextCall, isFinal: boolean): Operation {
    const start = now();
    const { number: client, node, session } = this;
    const final = isFinal || undefined;
    return {
      key: key.name,
      client,
      node: node.name,
      session: session.number,
      final,
      f,
      value,
      outcome: "unknown",
      start,
      end: start,
    };
  }

  private omit(key: Key, begun: Operation): Operation {
    const omitted = { ...begun, outcome: "failed", error: "the client had lost its connection" } as const;
    key.end(begun, omitted);
    return omitted;
  }

  private async call(
    key: Key,
    request: NextCall,
    isFinal: boolean,
    perform?: Performance<unknown>,
  ): Promise<Operation> {
    const { dispatcher, session, stop } = this;
    const [{ workload, rules }, { f, value }] = [dispatcher, request];
    const client = session.current(this.node) ?? (await this.connect());
    const begun = this.begin(key, request, isFinal);
    this.wasServed = false;
    if (!client) return this.omit(key, begun);
    if (typeof client[f] !== "function")
      throw new BadWorkload(`the client of ${workload.name} has no function ${f}`);
    const sent = key.filler && rules?.padded?.includes(f) ? value + key.filler : value;
    const [over, limitMs] = [
      perform && new AbortController(),
      workload.timeoutMs * (perform ? PERFORMANCE_TIMES : 1),
    ];
    let ending: Pick<Operation, "outcome" | "result" | "error">;
    key.underWay.add(begun);
    try {
      const calling = (async () =>
        perform && over
          ? perform(client, key.name, over.signal)
          : Reflect.apply(client[f] as () => unknown, client, [key.name, sent]))();
      const given = await race(calling, limitMs, stop);
      if (given === TIMED_OUT) throw new Error(`no answer in ${formatDuration(limitMs)}`);
      [this.refusals, this.wasServed] = [0, true];
      ending = { outcome: "ok", result: resultOf(workload, request, given, key.filler) };
    } catch (error) {
      if (error instanceof BadWorkload || stop.aborted) throw error;
      session.isSpoilt = !(error instanceof Refusal);
      if (error instanceof Refusal && workload.follow) this.refusals++;
      const isVoid = error instanceof Refusal || changesNothing(workload, request);
      ending = { outcome: isVoid ? "failed" : "unknown", error: excerpt(messageOf(error)) };
    } finally {
      over?.abort();
    }
    const ended = { ...begun, ...ending, end: now() };
    key.end(begun, ended);
    dispatcher.ended(key, ended);
    return ended;
  }
}
