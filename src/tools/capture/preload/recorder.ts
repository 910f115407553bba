import type { AsyncResource } from "node:async_hooks";
import fs from "node:fs";
import { messageOf } from "../../../base/errors.js";
import { formatSize } from "../../../base/size.js";
import { argumentText, GAP, HEADING, MOST_LINE_BYTES, START, TIME, VARIABLE } from "../line.js";
import type { Start } from "../orders.js";
import { type Source, Tape } from "./tape.js";
import { warn, writeAll } from "./taps/output.js";
import { finishTurn, holdLoop, inTurn, realNow, takeTurn } from "./turns.js";

const { ftruncateSync } = fs;
const GAP_ROOM_BYTES = 100;
const STRAY = "a callback from something unknown, such as a native addon";

/** Lets the program meet the world, and writes each event to the file at once. */
export class Recorder extends Tape {
  readonly isLive = true;
  time = 0;
  /** How often timers have asked for the time since the last line. */
  private askings = 0;
  /** Lines that tell only of time passing wait for the next event. */
  private unwritten = `${HEADING}\n`;
  private isWriting = true;
  private bytes = 0;
  /** Two of the latest places where a line ended, far enough apart for a gap. */
  private lineEnds: [number, number] = [0, 0];
  private posted: (() => void)[] = [];
  private readonly gaps = new Set<string>();

  constructor(
    private readonly fd: number,
    readonly start: Start,
    private readonly limitBytes = Number.POSITIVE_INFINITY,
  ) {
    super();
    this.write("<", START, [start]);
  }

  call<Result>(name: string, args: readonly unknown[], real: () => Result): Result {
    this.mustBeInTurn();
    // The call may change its arguments.
    const text = this.textOf(name, args);
    const result = this.askWorld(name, text, real);
    this.writeAnswer(name, text, "=", result);
    return result;
  }

  announce(name: string, args: readonly unknown[]): void {
    this.mustBeInTurn();
    this.write(">", name, args);
  }

  remark<Result>(subject: string, verb: string, real: () => Result | undefined): Result | undefined {
    const name = `${subject}.${verb}`;
    const result = this.askWorld(name, "", real);
    if (result !== undefined) this.writeAnswer(name, "", "=", result);
    return result;
  }

  now(): number {
    if (this.isOutside) return realNow();
    this.mustBeInTurn();
    const now = realNow();
    if (now === this.time) this.askings++;
    else {
      if (this.isWriting) this.unwritten += `${now} < ${TIME}(${this.askings || ""})\n`;
      this.time = now;
      this.askings = 0;
    }
    return now;
  }

  gap(what: string): void {
    if (this.gaps.has(what)) return;
    this.gaps.add(what);
    this.write(">", GAP, [what]);
    warn(`cannot capture ${what}. Playback will stop ${this.gaps.size > 1 ? "before" : "at"} this point.`);
  }

  variable(name: string, _isNodes: boolean, real: () => string | undefined): string | undefined {
    return this.call(VARIABLE, [name], real);
  }

  open(source: Source): Source {
    return source;
  }

  close(): void {}

  arrive(source: Source, input: string, args: readonly unknown[], given = args, scope?: AsyncResource): void {
    finishTurn();
    this.write("<", `${source.name}.${input}`, args);
    takeTurn(() => source.inputs[input]?.(...(given as never[])), scope);
  }

  post(source: Source, input: string, args: readonly unknown[]): void {
    this.posted.push(() => this.arrive(source, input, args, args, source.scope));
    holdLoop(true);
  }

  onLoop(): void {
    for (let count = this.posted.length; count > 0; count--) this.posted.shift()?.();
    holdLoop(this.posted.length > 0);
  }

  private askWorld<Result>(name: string, args: string | undefined, real: () => Result): Result {
    try {
      return this.outside(real);
    } catch (error) {
      this.writeAnswer(name, args, "!", error ?? null);
      throw error;
    }
  }

  private writeAnswer(name: string, args: string | undefined, sign: string, value: unknown): void {
    const text = this.textOf(name, [value]);
    if (args !== undefined && text !== undefined)
      this.writeLine(name, `> ${name}(${args})${text && ` ${sign} ${text}`}`);
  }

  /** After a gap, strays are no news: they come from what was named. */
  private mustBeInTurn(): void {
    if (!inTurn() && this.gaps.size === 0) this.gap(STRAY);
  }

  private textOf(name: string, values: readonly unknown[]): string | undefined {
    try {
      return argumentText(values);
    } catch (error) {
      this.gap(`${name}, where ${messageOf(error)}`);
      return undefined;
    }
  }

  private write(mark: string, name: string, args: readonly unknown[]): void {
    const text = this.textOf(name, args);
    if (text !== undefined) this.writeLine(name, `${mark} ${name}(${text})`);
  }

  /** Gives up the last lines for the room, so that a playback does not take the capture for a whole one. */
  private endWithGap(): void {
    try {
      ftruncateSync(this.fd, this.lineEnds[0]);
      if (this.lineEnds[0] > 0) writeAll(this.fd, `> ${GAP}("what came once the disk was full")\n`);
    } catch {
      // The warning is all that is left.
    }
  }

  private writeLine(name: string, line: string): void {
    if (line.length > MOST_LINE_BYTES / 4 && Buffer.byteLength(line) > MOST_LINE_BYTES - 20) {
      this.gap(`${name}, whose line would be longer than ${formatSize(MOST_LINE_BYTES)}`);
      return;
    }
    this.time = realNow();
    this.askings = 0;
    if (!this.isWriting) return;
    try {
      this.bytes += writeAll(this.fd, `${this.unwritten}${this.time} ${line}\n`);
      this.unwritten = "";
      if (this.bytes - this.lineEnds[1] > GAP_ROOM_BYTES)
        this.lineEnds = [this.lineEnds[1] || this.bytes, this.bytes];
    } catch (error) {
      this.isWriting = false;
      this.endWithGap();
      warn(`cannot write the capture, so it ends here and the program goes on: ${messageOf(error)}`);
    }
    if (this.bytes > this.limitBytes && name !== GAP) {
      this.gap(`more than ${formatSize(this.limitBytes)} of one life`);
      this.isWriting = false;
    }
  }
}
