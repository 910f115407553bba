// What runs in a copy: it asks the coordinator at each choice, and says how its path ends.
import fs from "node:fs";
import { inspect, types } from "node:util";
import { codeOf } from "../../../base/errors.js";
import { writeAll } from "../../capture/preload/taps/output.js";
import type { Report } from "../orders.js";
import { labelsOf } from "../search/labels.js";
import { Laps } from "./laps.js";
import { dropInheritedTimers, timerClock, timersDueBy } from "./own-timers.js";

// Taken now, before a capture or the program replaces them.
const { readSync } = fs;
const { setTimeout } = globalThis;
const { stringify } = JSON;
const exit = (Reflect.get(process, "reallyExit") as (status: number) => never).bind(process);
const OWN_FILE = new Error().stack?.match(/\/[^():\n]+\.cjs/)?.[0] ?? "/field.cjs";

/** A path waits for the timers that are due so soon after its last choice. A lease or an interval is no reason to. */
const HORIZON_MS = 1000;
const LONGEST_GAP_MS = 20;
const MOST_VIEW_CHARS = 100_000;
const MOST_MESSAGE_CHARS = 2000;
const MOST_FRAMES = 20;

export interface Surroundings {
  /** The descriptors of the channel. Both block. */
  readonly input: number;
  readonly output: number;
  /** Whether work other than timers is under way. */
  isWorking(): boolean;
}

function framesOf({ stack }: Error): string[] {
  const frames = String(stack).match(/(?<=^ +at ).*/gm) ?? [];
  const isOwn = (frame: string): boolean =>
    frame.includes(OWN_FILE) || frame.includes("/src/tools/field/search/choice.");
  return frames.flatMap((frame) => (isOwn(frame) ? [] : frame.slice(0, 500))).slice(0, MOST_FRAMES);
}

function describe(thrown: unknown): string {
  if (!(thrown instanceof Error || types.isNativeError(thrown))) return inspect(thrown);
  const [text, code] = [`${thrown.name}: ${thrown.message}`, codeOf(thrown.cause) ?? codeOf(thrown)];
  // `fetch` tells only by its cause that the isolation stopped it.
  return code && /^E[A-Z_]+$/.test(code) && !code.startsWith("ERR_") && !text.includes(code)
    ? `${text} (${code})`
    : text;
}

export class Copy {
  private readonly word: string;
  private horizon: number;
  private isViewing = false;
  private readonly laps = new Laps();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly snapshot: string,
    private readonly view: (() => unknown) | undefined,
  ) {
    this.word = this.hear();
    dropInheritedTimers();
    this.horizon = timerClock() + HORIZON_MS;
    // Before the program's own listeners: an error that it would log and survive is a finding all the same.
    process.prependListener("uncaughtExceptionMonitor", (error) => this.fail(error));
    process.prependListener("unhandledRejection", (error) => this.fail(error));
    Reflect.set(process, "reallyExit", (status: unknown) =>
      Number(status) ? this.fail(new Error(`the program exits with status ${status}`)) : this.end(),
    );
    this.watch();
    this.tell({ kind: "begun" });
  }

  desireSnapshot(name: string): void {
    if (name === this.snapshot && !this.isViewing) this.laps.beginAnother();
  }

  choose(choices: readonly unknown[], name: string): number {
    if (this.isViewing || this.laps.isLater) return 0;
    this.tell({
      kind: "choice",
      name,
      values: labelsOf(choices),
      stack: framesOf(new Error()),
      view: this.look(),
    });
    const at = Number(this.hear());
    this.horizon = timerClock() + HORIZON_MS;
    return at;
  }

  /** The loop must never run dry: Node would then wait for V8's thread, which a fork does not have. */
  private watch(gapMs = 1): void {
    setTimeout(() => {
      const waits = timersDueBy(this.horizon).some((timer) => this.laps.isOfFirst(timer));
      if (waits || this.surroundings.isWorking()) this.watch(Math.min(gapMs + 1, LONGEST_GAP_MS));
      else this.end();
    }, gapMs);
  }

  private end(): never {
    return this.finish({ kind: "end", view: this.look() });
  }

  private fail(thrown: unknown): never {
    const stack = thrown instanceof Error ? framesOf(thrown) : [];
    return this.finish({
      kind: "error",
      message: describe(thrown).slice(0, MOST_MESSAGE_CHARS),
      stack,
      view: this.look(),
    });
  }

  /** It waits to be killed, since Node's way out joins threads that are not there. */
  private finish(report: Report): never {
    this.tell(report);
    for (;;) this.hear();
  }

  private look(): unknown {
    this.isViewing = true;
    try {
      const text = stringify(this.view?.());
      if (text === undefined) return undefined;
      return text.length > MOST_VIEW_CHARS
        ? `a view may have only ${MOST_VIEW_CHARS} characters`
        : JSON.parse(text);
    } catch (error) {
      return `the view failed: ${describe(error).slice(0, MOST_MESSAGE_CHARS)}`;
    } finally {
      this.isViewing = false;
    }
  }

  private tell(report: Report): void {
    writeAll(this.surroundings.output, `\n${this.word}${stringify(report)}\n`);
  }

  private hear(): string {
    const bytes = Buffer.alloc(100);
    let length = 0;
    while (!bytes.includes(0x0a)) {
      const more = readSync(this.surroundings.input, bytes, length, bytes.length - length, null);
      if (more === 0) exit(1);
      length += more;
    }
    return bytes.toString("utf8", 0, length - 1);
  }
}
