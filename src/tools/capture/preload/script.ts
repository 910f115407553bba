// A playback's place in its capture, the copy that it writes, and the ways in which it ends.
import fs from "node:fs";
import { open } from "node:inspector";
import { messageOf } from "../../../base/errors.js";
import { CRASH, type Event, formatEvent, GAP, KILLED, VARIABLE } from "../line.js";
import type { Outcome, PlaybackOrders, Start } from "../orders.js";
import { CaptureReader } from "../reader.js";
import { programStack } from "./stacks.js";
import { warn, writeAll } from "./taps/output.js";

const { ftruncateSync, writeSync } = fs;
const exit = (Reflect.get(process, "reallyExit") as (status: number) => never).bind(process);
const COPY_BLOCK_CHARS = 65_536;

function pause(): void {
  // biome-ignore lint/suspicious/noDebugger: this is the stop. Step out to reach the program.
  debugger;
}

export class Script {
  readonly start: Start;
  next: Event | undefined;
  /** The latest that any event so far has stated. */
  time = 0;
  private readonly reader: CaptureReader;
  private takenLine = 0;
  private copy = "";
  private ending: Extract<Outcome, { kind: "end" }> = { kind: "end", events: 0 };
  private events = 0;
  private readings: ReadonlyMap<unknown, Event> | undefined;
  private stopAt: number | undefined;

  constructor(
    private readonly orders: PlaybackOrders,
    private readonly onTake: () => void,
  ) {
    this.reader = new CaptureReader(orders.fds.capture, (remark) => this.addToCopy(remark));
    this.next = this.reader.next();
    this.start = this.next?.args[0] as unknown as Start;
    this.stopAt = orders.inspect?.stopAt;
  }

  /** All the readings of variables in the capture. Only a changed program or an edited capture needs them. */
  get variables(): ReadonlyMap<unknown, Event> {
    if (this.readings) return this.readings;
    const [reader, readings] = [new CaptureReader(this.orders.fds.capture), new Map<unknown, Event>()];
    for (let event = reader.next(); event; event = reader.next())
      if (event.name === VARIABLE) readings.set(event.args[0], event);
    this.readings = readings;
    return readings;
  }

  /** Takes the first event, once a debugger has come if one is to. */
  begin(): void {
    if (this.orders.inspect) open(this.orders.inspect.port, "127.0.0.1", true);
    this.take();
  }

  /** Moves past the next event. For a call, the copy gets the arguments that the program really gave. */
  take(args?: string): void {
    if (this.orders.fds.copy !== undefined) this.addToCopy(formatEvent(this.next as Event, args));
    this.pass();
  }

  /** Moves past the next event, and leaves it out of the copy. */
  pass(): void {
    const event = this.next as Event;
    this.takenLine = this.reader.line;
    this.time = Math.max(this.time, event.time ?? 0);
    this.events++;
    this.onTake();
    if (event.name === CRASH) this.ending = { ...this.ending, crash: String(event.args[0]) };
    if (this.stopAt !== undefined && this.takenLine >= this.stopAt) {
      this.stopAt = undefined;
      pause();
    }
    this.next = this.reader.next();
    if (this.next?.name === KILLED) this.take();
    else if (!this.next) {
      this.ending = { ...this.ending, events: this.events, last: [event.name, String(event.args[0])] };
      this.tell({ ...this.ending, isBusy: true });
    }
  }

  /** The program goes on, but the capture has no more. */
  runOut(beyond?: string): never {
    const [last, signal] = this.ending.last ?? [];
    // A program that was killed may have been about to do anything else, but a crash is news.
    if (last === KILLED && beyond?.startsWith(`> ${CRASH}(`))
      this.refuse(
        { time: undefined, mark: "<", name: KILLED, args: [String(signal)] },
        { actual: beyond },
        this.takenLine,
      );
    this.tell({ ...this.ending, beyond });
    return exit(0);
  }

  /** The program is ending, as the last event that was taken says. */
  conclude(): void {
    if (this.next) this.refuse(this.next, { instead: "the program has ended" });
    this.tell(this.ending);
  }

  refuse(
    expected: Event,
    what: { readonly actual?: string; readonly instead?: string },
    line = this.reader.line,
  ): never {
    if (expected.name === GAP) return this.stop({ kind: "gap", line, what: String(expected.args[0]) });
    if (what.actual) this.addToCopy(`${this.time} ${what.actual}`);
    const text = formatEvent({ ...expected, time: undefined, answer: undefined });
    return this.stop({
      kind: "mismatch",
      line,
      expected: text,
      ...what,
      stack: what.actual ? programStack() : [],
    });
  }

  /** The input that was just taken is one that the program is not in a state to get. */
  reject(name: string, args: Event["args"], instead: string): never {
    return this.refuse({ time: undefined, mark: "<", name, args }, { instead }, this.takenLine);
  }

  damage(what: string, isOfNext = false): never {
    return this.stop({ kind: "damage", line: isOfNext ? this.reader.line : this.takenLine, what });
  }

  private stop(outcome: Outcome): never {
    this.tell(outcome);
    if (this.orders.inspect) pause();
    return exit(0);
  }

  private tell(outcome: Outcome): void {
    this.flushCopy();
    ftruncateSync(this.orders.fds.outcome);
    writeSync(this.orders.fds.outcome, JSON.stringify(outcome), 0);
  }

  addToCopy(line: string): void {
    if (this.orders.fds.copy === undefined) return;
    this.copy += `${line}\n`;
    if (this.copy.length > COPY_BLOCK_CHARS) this.flushCopy();
  }

  private flushCopy(): void {
    try {
      if (this.orders.fds.copy !== undefined) writeAll(this.orders.fds.copy, this.copy);
      this.copy = "";
    } catch (error) {
      // Thrown, it would reach the program as if it were the world's answer.
      warn(`cannot write the copy: ${messageOf(error)}`);
      ftruncateSync(this.orders.fds.outcome);
      exit(1);
    }
  }
}
