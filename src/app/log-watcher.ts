import { setMaxListeners } from "node:events";
import type { PatternSpec } from "../../generated/parts.js";
import { type Duration, formatDuration } from "../base/duration.js";
import { UsageError } from "../base/errors.js";
import { keys, listOf } from "../base/schema/shapes.js";
import { parseSource, sourceOf } from "../base/schema/source.js";
import { flag, timeLimit } from "../base/schema/values.js";
import { LineSplitter } from "../log/line-splitter.js";
import { ohDarnPatterns } from "../log/oh-darn/rules.js";
import { OhDarnTally } from "../log/oh-darn/tally.js";
import { INFO, type LogRecord } from "../log/record.js";
import { LogStore } from "../log/store.js";
import { type Listener, listenForSyslog } from "../log/syslog/listener.js";
import { quoteRecord } from "../log/text.js";
import { explain } from "../log/watch/explanation.js";
import type { WatchOutcome } from "../log/watch/watch.js";
import { Watcher } from "../log/watch/watcher.js";
import { patternSchema } from "../system/schema/pattern.js";

const DEFAULT_TIMEOUT_MS = 30_000;

const patterns = listOf(patternSchema);
const settingsSchema = keys("an option", {
  ohDarn: patterns.default([]),
  defaultOhDarn: flag.default(true),
  ignore: patterns.default([]),
});
const watchSchema = keys("an option", {
  strict: flag.default(false),
  timeout: timeLimit.default(DEFAULT_TIMEOUT_MS),
});

/** A line that a watch was met by. */
export interface LogLine {
  /** When it arrived, in milliseconds since the epoch. */
  readonly time: number;
  /** The name given with the line or, for syslog, its host. */
  readonly node: string | undefined;
  readonly program: string | undefined;
  readonly severity: number;
  readonly message: string;
}

function lineOf({ time, node, app, severity, message }: LogRecord): LogLine {
  return { time, node, program: app, severity, message };
}

function failure(kind: string, lines: readonly string[]): Error {
  return Object.assign(new Error(lines.join("\n")), { name: "WatchError", kind });
}

/**
 * Waits for lines in a log, for use from any test runner. A failed check throws an error whose `kind` is
 * `missing`, `order` or `oh-darn`, and whose message has the evidence.
 */
export class LogWatcher {
  readonly #ended = new AbortController();
  readonly #store = new LogStore((error) => this.#ended.abort(error));
  readonly #listeners: Listener[] = [];
  readonly #ohDarns: OhDarnTally;

  constructor(
    options: {
      readonly ohDarn?: readonly PatternSpec[];
      readonly defaultOhDarn?: boolean;
      readonly ignore?: readonly PatternSpec[];
    } = {},
  ) {
    const { ohDarn, defaultOhDarn, ignore } = parseSource(sourceOf("LogWatcher", options), settingsSchema);
    this.#ohDarns = new OhDarnTally(ohDarnPatterns(ohDarn, defaultOhDarn), ignore, (line) =>
      this.#store.before(line),
    );
    this.#store.subscribe((record) => this.#ohDarns.read(record));
    setMaxListeners(0, this.#ended.signal);
  }

  /** Receives TCP syslog, by default on loopback and a free port. Resolves with the port. */
  async listen({ port = 0, host }: { readonly port?: number; readonly host?: string } = {}): Promise<number> {
    const listener = await listenForSyslog(this.#store, { host, port }, (text) => process.emitWarning(text));
    this.#listeners.push(listener);
    return listener.port;
  }

  /** Reads lines from a stream, such as a child's output. Resolves when the stream ends. */
  async read(stream: AsyncIterable<Uint8Array | string>, node?: string): Promise<void> {
    const splitter = new LineSplitter();
    for await (const chunk of stream) this.#append(splitter.push(Buffer.from(chunk)), node);
    this.#append(splitter.end(), node);
  }

  /** Adds a line, or several. */
  write(text: string, node?: string): void {
    const splitter = new LineSplitter();
    this.#append([...splitter.push(Buffer.from(text)), ...splitter.end()], node);
  }

  /** Arms a watch, then runs `action`. Resolves with a line for each pattern, unless there was an Oh Darn. */
  async expect(
    expected: PatternSpec | readonly PatternSpec[],
    action: () => unknown,
    options: { readonly strict?: boolean; readonly timeout?: Duration } = {},
  ): Promise<LogLine[]> {
    if (typeof action !== "function")
      throw new UsageError("expect needs its action as a function, so that the watch is armed first");
    const expectations = parseSource(sourceOf("expect", expected), patterns).map((one) => ({
      patterns: [one],
    }));
    if (expectations.length === 0) throw new UsageError("expect needs at least one pattern");
    const { strict, timeout: timeoutMs } = parseSource(sourceOf("expect", options), watchSchema);
    const judge = (outcome: WatchOutcome): LogLine[] => {
      if (outcome.kind === "met") return outcome.lines.map(lineOf);
      this.check();
      const { kind, message, details } = explain(outcome, expectations, {
        when: `within ${formatDuration(timeoutMs)}`,
        quote: quoteRecord,
      });
      throw failure(kind, [message, ...details]);
    };
    const [lines] = await new Watcher(this.#store).during(
      expectations,
      action,
      { strict, timeoutMs, signal: this.#ended.signal },
      judge,
    );
    this.check();
    return lines;
  }

  /** Throws if any Oh Darn line has come, or one that was too long to be read. */
  check(): void {
    if (this.#ohDarns.count > 0) throw failure("oh-darn", this.#ohDarns.describe(quoteRecord));
    if (this.#ohDarns.cutLines > 0)
      throw failure("lost", ["a line had more than 1 MiB, and its end was not read"]);
    if (!(this.#ended.signal.reason instanceof Closed)) this.#ended.signal.throwIfAborted();
  }

  /** Stops listening, and rejects any watch that is still armed. */
  async close(): Promise<void> {
    await Promise.all(this.#listeners.splice(0).map((listener) => listener.close()));
    this.#ended.abort(new Closed("the LogWatcher is closed"));
  }

  #append(lines: readonly Buffer[], node: string | undefined): void {
    for (const line of lines)
      this.#store.append({ node, life: 0, stream: "stdout", app: undefined, severity: INFO }, line);
  }
}

class Closed extends Error {}
