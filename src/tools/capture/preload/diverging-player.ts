// Plays a capture up to a point, and from there lets the program go its own way in a world that takes no notice.
import fs from "node:fs";
import { resolve } from "node:path";
import { ABORT } from "../line.js";
import { DIVERGE, type PlaybackOrders } from "../orders.js";
import { newJob } from "./calls.js";
import { builtin } from "./internals.js";
import { define } from "./patch.js";
import { Player } from "./player.js";
import type { Source } from "./tape.js";
import { writeAll } from "./taps/output.js";
import { holdLoop, takeTurn } from "./turns.js";

// Taken now, before they are replaced.
const { statSync } = fs;
const { now: realDate } = Date;
const { env, abort } = process;
const { immediateQueue } = builtin<{ immediateQueue: { readonly head: object | null } }>("internal/timers");

const FILE_CALL = /^fs\.(promises\.)?(\w+?)(Sync)?(?:\.native)?$/;
const READS = /^(access|exists|lstat|readdir|readFile|readlink|realpath|stat|statfs)$/;
const WRITES = /^(appendFile|chmod|chown|copyFile|mkdir|rename|rm|rmdir|truncate|unlink|utimes|writeFile)$/;
const ON_HANDLE = /^(?:tcp|pipe|udp|conn|tty)\d+\.(\w+)$/;
const NEEDS_NETWORK = /^(connect6?|bind6?|listen|open|getsockname|getpeername)$/;
const HARMLESS =
  /^(Date|Math|crypto|performance|process|env|os|v8|tty|zlib|WebAssembly)\.(?!set|init|chdir|report|write[HR]|loadEnv)/;

function refusal(code: string, what: string): Error {
  return Object.assign(new Error(`${code}: a copy cannot do this: ${what}`), { code });
}

export class DivergingPlayer extends Player {
  private hasLeft = false;
  private readonly due: (() => void)[] = [];
  /** The work that was begun since, and has not ended. */
  private readonly jobs = new Set<Source>();
  /** The paths that the program believes it has changed. */
  private readonly changed: string[] = [];

  constructor(orders: PlaybackOrders) {
    super(orders);
    define(globalThis, DIVERGE, () => {
      this.hasLeft = true;
      holdLoop(true);
      return () => this.jobs.size + this.due.length > 0 || immediateQueue.head !== null;
    });
  }

  override call<Result>(name: string, args: readonly unknown[], real?: () => Result): Result {
    if (!this.hasLeft) return super.call(name, args);
    return this.answer(name, args, () => real && this.outside(real)) as Result;
  }

  override announce(name: string, args: readonly unknown[]): void {
    if (!this.hasLeft) super.announce(name, args);
    else if (/^std(out|err)\.write$/.test(name)) writeAll(1, args[0] as string | Buffer);
  }

  override remark<Result>(subject: string, verb: string): Result | undefined {
    return this.hasLeft ? undefined : super.remark(subject, verb);
  }

  override now(): number {
    return this.hasLeft ? this.time : super.now();
  }

  override gap(what: string): never {
    if (this.hasLeft) throw refusal("ENOSYS", what);
    return super.gap(what);
  }

  override variable(name: string, isNodes: boolean): string | undefined {
    return this.hasLeft ? env[name] : super.variable(name, isNodes);
  }

  override end(name: string, args: readonly unknown[]): void {
    if (this.hasLeft && name === ABORT) abort();
    super.end(name, args);
  }

  override open(source: Source): Source {
    if (this.hasLeft && /^job\d+$/.test(source.name)) this.jobs.add(source);
    return super.open(source);
  }

  override close(source: Source): void {
    this.jobs.delete(source);
    super.close(source);
  }

  override arrive(source?: Source, input = "", args: readonly unknown[] = []): void {
    if (this.hasLeft && source) takeTurn(() => source.inputs[input]?.(...(args as never[])), source.scope);
  }

  override post(source: Source, input = "", args: readonly unknown[] = []): void {
    if (this.hasLeft) this.due.push(() => this.arrive(source, input, args));
    else super.post(source);
  }

  protected override get isPlaying(): boolean {
    return !this.hasLeft;
  }

  /** Each round of the loop counts as a millisecond, so timers keep their order and nothing waits. */
  override onLoop(): void {
    if (!this.hasLeft) super.onLoop();
    if (!this.hasLeft) return;
    holdLoop(true);
    for (const deliver of this.due.splice(0)) deliver();
    if (this.jobs.size > 0) return;
    this.script.time++;
    this.arrive(this.sources.get("loop"), "timers");
  }

  private answer(name: string, args: readonly unknown[], real: () => unknown): unknown {
    // This process is younger than the one that it stands for.
    const ageMs = realDate() - this.start.timeOrigin;
    if (name === "performance.now" || name === "process.uptime")
      return name === "performance.now" ? ageMs : ageMs / 1000;
    const [, verb] = ON_HANDLE.exec(name) ?? [];
    if (verb) return NEEDS_NETWORK.test(verb) ? "ENETDOWN" : undefined;
    if (name.startsWith("dns.")) throw refusal("ENETDOWN", name);
    if (/^(fs|file)\./.test(name)) return this.onFiles(name, args, real);
    if (HARMLESS.test(name)) return real();
    throw refusal("ENOSYS", name);
  }

  /** Writes by path seem to work. What would show that they did not is refused. */
  private onFiles(name: string, [first, second]: readonly unknown[], real: () => unknown): unknown {
    const [, isPromised, verb = "", isSync] = FILE_CALL.exec(name) ?? [];
    if (verb === "write" && (first === 1 || first === 2)) return real();
    if (typeof first !== "string") throw refusal("EROFS", name);
    const path = resolve(first);
    if (WRITES.test(verb)) {
      this.changed.push(path, ...(/rename|copyFile/.test(verb) ? [resolve(String(second))] : []));
      if (isSync) return undefined;
      const job = newJob();
      this.due.push(() => this.arrive(this.sources.get(job), "done", isPromised ? [] : [null]));
      return job;
    }
    const isChanged = this.changed.some(
      (one) => `${one}/`.startsWith(`${path}/`) || path.startsWith(`${one}/`),
    );
    const its = verb === "readFile" ? statSync(path, { throwIfNoEntry: false }) : undefined;
    // To read a pipe or a terminal is to take from others.
    if (!READS.test(verb) || isChanged || its?.isFIFO() || its?.isCharacterDevice())
      throw refusal("EROFS", `${name} ${first}`);
    return real();
  }
}
