import { race, sleep, TIMED_OUT } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import type { Node } from "../../cluster/node.js";
import type { Dice, NextCall } from "../../history/checker.js";
import { CHECKERS } from "../../history/checkers/index.js";
import { jsonOf, type Operation } from "../../history/operation.js";
import type { Workload } from "../../system/schema/workload.js";
import type { ObservedParts } from "../observe/observations.js";
import { BadWorkload, type Client, connect, Refusal } from "./connection.js";
import type { Key } from "./keys.js";

/** How long a client waits after an error, and between two looks at a node that is down. */
const REST_MS = 100;
/** A client that stays on a node which keeps refusing it waits ever longer, up to this. */
const MOST_REST_MS = 800;
/** Loading a library and dialling may take longer than a call. */
const CONNECT_MS = 5000;

/** What a caller gets its work from, and gives its results to. */
export interface Dispatcher {
  readonly parts: ObservedParts;
  readonly workload: Workload;
  readonly isResting: boolean;
  /** The mean time between two calls of one client. */
  readonly gapMs: number;
  /** The node that last took a write, if clients are to follow it. */
  readonly primary: Node | undefined;
  /** A key that is waiting for a read, if there is one. */
  owedRead(): Key | undefined;
  pickKey(between: Dice["between"]): Key;
  ended(key: Key, operation: Operation): void;
  couldNotConnect(error: string): void;
}

/** Milliseconds since the epoch, from a clock that cannot be set. */
export function now(): number {
  return Math.round(1000 * (performance.timeOrigin + performance.now())) / 1000;
}

export function readOf({ type }: Workload): string {
  return type ? CHECKERS[type].read : "read";
}

/** A copy as it will be recorded. Drivers give bytes for a text, and a `bigint` for a number. */
function plain(value: unknown, giver: string): unknown {
  function recordable(this: Record<string, unknown>, key: string, part: unknown): unknown {
    const original = this[key];
    if (original instanceof Uint8Array) return new TextDecoder().decode(original);
    if (typeof part === "bigint") return Number.isSafeInteger(Number(part)) ? Number(part) : String(part);
    return part instanceof Set ? [...part] : part;
  }
  try {
    return value === undefined ? undefined : JSON.parse(JSON.stringify(value, recordable));
  } catch {
    throw new BadWorkload(`${giver} gave something that cannot be recorded as JSON`);
  }
}

/** One client: it makes one call after another on behalf of one node, which is its home unless it roams. */
export class Caller {
  private session: { readonly client: Client; readonly life: number } | undefined;
  private hangUp = new AbortController();
  private node: Node;
  private refusals = 0;

  constructor(
    private readonly number: number,
    private readonly home: Node,
    private readonly roams: boolean,
    private readonly between: Dice["between"],
    private readonly dispatcher: Dispatcher,
  ) {
    this.node = home;
  }

  /** Rejects only if the workload is at fault. */
  async run(stop: AbortSignal): Promise<void> {
    const { home, dispatcher } = this;
    try {
      while (dispatcher.parts.cluster.named(home.name) === home) {
        const { node } = this;
        if (this.session && (this.session.life !== node.life || node.state === "down")) this.disconnect();
        // A node that is paused is called too, as it may answer once it wakes, from a state that is out of date.
        const isServed = node.state !== "down" && this.hasWork && (await this.callOnce(stop));
        const gapMs = dispatcher.owedRead() ? 0 : this.between(0, Math.round(2 * dispatcher.gapMs));
        if (!isServed && this.hasWork) this.roam();
        const restMs = Math.min(REST_MS * 2 ** Math.max(0, this.refusals - 1), MOST_REST_MS);
        await sleep(isServed ? gapMs : Math.max(gapMs, restMs), stop);
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      this.disconnect();
    }
  }

  private get hasWork(): boolean {
    return !this.dispatcher.isResting || this.dispatcher.owedRead() !== undefined;
  }

  /** It moves only after an error, so it stays on a deposed primary for as long as that serves it. */
  private roam(): void {
    const { primary = this.node } = this.dispatcher;
    if (!this.roams || primary === this.node) return;
    this.disconnect();
    [this.node, this.refusals] = [primary, 0];
  }

  private disconnect(): void {
    this.hangUp.abort();
    [this.session, this.hangUp] = [undefined, new AbortController()];
  }

  private async connected(stop: AbortSignal): Promise<Client | undefined> {
    const { parts, workload } = this.dispatcher;
    const { life } = this.node;
    try {
      const client =
        this.session?.client ??
        (await race(
          connect(parts, workload, this.node, this.hangUp.signal),
          CONNECT_MS + workload.timeoutMs,
          stop,
        ));
      if (client === TIMED_OUT) throw new Error("it took too long to connect");
      this.session = { client, life };
      return client;
    } catch (error) {
      if (error instanceof BadWorkload || stop.aborted) throw error;
      this.disconnect();
      this.dispatcher.couldNotConnect(messageOf(error));
      return undefined;
    }
  }

  private plan(client: Client): { key: Key; request: NextCall } {
    const { dispatcher, between } = this;
    const { type, generate, name } = dispatcher.workload;
    const has = (f: string): boolean => typeof client[f] === "function";
    const owed = dispatcher.owedRead();
    const key = owed ?? dispatcher.pickKey(between);
    const dice = { between, unique: () => key.unique() };
    const request = owed
      ? { f: readOf(dispatcher.workload) }
      : type
        ? CHECKERS[type].next(dice, has, key.seen)
        : generate?.(dice);
    if (!request || !has(request.f))
      throw new BadWorkload(`the client of ${name} has no function ${request?.f}`);
    return { key, request };
  }

  private resultOf({ f }: NextCall, answer: unknown): unknown {
    const { workload } = this.dispatcher;
    if (workload.type && f !== readOf(workload) && f !== "cas") return undefined;
    const given = plain(answer, `${f} of ${workload.name}`);
    if (!workload.type) return given;
    const result =
      f === "cas" ? [given].find((one) => typeof one === "boolean") : CHECKERS[workload.type].parse(given);
    if (result === undefined)
      throw new BadWorkload(
        `${f} of ${workload.name} gave ${excerpt(jsonOf(given))}, which is no result for a ${workload.type}'s ${f}`,
      );
    return result;
  }

  /** Returns whether the call succeeded. */
  private async callOnce(stop: AbortSignal): Promise<boolean> {
    const { dispatcher } = this;
    const { workload } = dispatcher;
    const client = await this.connected(stop);
    if (!client || !this.hasWork || stop.aborted) return false;
    const { key, request } = this.plan(client);
    const [{ f }, value] = [request, plain(request.value, `generate of ${workload.name}`)];
    const start = now();
    const begun: Operation = {
      key: key.name,
      client: this.number,
      node: this.node.name,
      f,
      value,
      outcome: "unknown",
      start,
      end: start,
    };
    let ending: Pick<Operation, "outcome" | "result" | "error">;
    key.underWay.add(begun);
    try {
      const calling = (async () => Reflect.apply(client[f] as () => unknown, client, [key.name, value]))();
      const given = await race(calling, workload.timeoutMs, stop);
      if (given === TIMED_OUT) throw new Error(`no answer in ${formatDuration(workload.timeoutMs)}`);
      this.refusals = 0;
      ending = { outcome: "ok", result: this.resultOf(request, given) };
    } catch (error) {
      if (error instanceof BadWorkload || stop.aborted) throw error;
      // An answer that comes late must not be taken for that of the next call.
      if (!(error instanceof Refusal)) this.disconnect();
      if (error instanceof Refusal && workload.follow) this.refusals++;
      const isVoid = error instanceof Refusal || f === readOf(workload);
      ending = { outcome: isVoid ? "failed" : "unknown", error: excerpt(messageOf(error)) };
    }
    const ended = { ...begun, ...ending, end: now() };
    key.end(begun, ended);
    dispatcher.ended(key, ended);
    return ended.outcome === "ok";
  }
}
