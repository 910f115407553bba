// The two inputs of `watch`: text, which is read to its end, and a port, which is read until the watch is met.

import { createReadStream, fstatSync, statSync } from "node:fs";
import { type Deferred, race, TIMED_OUT } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { codeOf, messageOf, UsageError } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import type { OhDarnTally } from "../../log/oh-darn/tally.js";
import type { Pattern } from "../../log/pattern.js";
import { PatternSet } from "../../log/pattern-set.js";
import type { LogRecord } from "../../log/record.js";
import type { LogStore } from "../../log/store.js";
import { quoteRecord } from "../../log/text.js";
import { fileChunks, plainText } from "../../log/text-input.js";
import { TextScanner } from "../../log/text-scanner.js";
import type { Watch, WatchOutcome } from "../../log/watch/watch.js";
import type { Arguments } from "./command.js";
import { listenOn, note } from "./network-flags.js";

const DEFAULT_TIMEOUT_MS = 30_000;

export interface Search {
  readonly watch: Watch;
  readonly ohDarn: readonly Pattern[];
  readonly tally: OhDarnTally;
  /** For a port. */
  readonly store: LogStore;
  /** Settles with an error that a listener of the store threw. */
  readonly decided: Deferred<void>;
  readonly timeoutMs: number | undefined;
}

export interface Result {
  readonly outcome: WatchOutcome;
  readonly lines: number;
  /** Completes "did not come". */
  readonly when: string;
  quote(record: LogRecord): string;
}

export function quoteLine({ seq, message, cut }: LogRecord): string {
  return `line ${seq}${cut ? " (cut at 1 MiB)" : ""}: ${excerpt(message)}`;
}

export async function watchText(file: string, { watch, ohDarn, tally, timeoutMs }: Search): Promise<Result> {
  const firstOhDarn = watch.patterns.length;
  const set = new PatternSet([...watch.patterns, ...ohDarn]);
  const isExpected = (number: number): boolean => number < firstOhDarn;
  const scanner = new TextScanner(
    set,
    (record, numbers) => {
      let first = set.size;
      for (const number of numbers) if (number >= firstOhDarn && number < first) first = number;
      if (numbers.some(isExpected)) watch.offer(record, numbers.filter(isExpected), set);
      tally.read(record, first < set.size ? ohDarn[first - firstOhDarn] : undefined);
    },
    () => tally.reader.isOpen,
  );
  const name = file === "-" ? "standard input" : file;
  let endedEarly = false;
  try {
    const found = file === "-" ? fstatSync(0) : statSync(file);
    if (found.isDirectory()) throw new UsageError(`cannot read ${name}: it is a folder.`);
    const isRegular = file !== "-" && found.isFile();
    const chunks = isRegular ? fileChunks(file) : file === "-" ? process.stdin : createReadStream(file);
    const reading = (async () => {
      for await (const chunk of plainText(chunks)) scanner.push(chunk);
    })();
    // Only a pipe can go on for ever.
    endedEarly =
      (await (isRegular || timeoutMs === undefined ? reading : race(reading, timeoutMs))) === TIMED_OUT;
  } catch (error) {
    const code = codeOf(error);
    if (!code) throw error;

    const cause = code.startsWith("Z_")
      ? `its gzip data is damaged after line ${scanner.lines} (${messageOf(error)})`
      : code === "ENOENT"
        ? "it does not exist"
        : messageOf(error);
    throw new UsageError(`cannot read ${name}: ${cause}.`);
  }
  scanner.end();
  if (endedEarly) note(`${name} had not ended when the time was up, so it was not read to its end`);
  if (scanner.lines === 0 && firstOhDarn === 0)
    throw new UsageError(`${name} is empty, so there is nothing to judge.`);
  return {
    outcome: watch.outcome(() => scanner.sample()),
    lines: scanner.lines,
    when: endedEarly ? `within ${formatDuration(timeoutMs ?? 0)}` : `before the end of ${name}`,
    quote: quoteLine,
  };
}

export async function watchPort(
  args: Arguments,
  { watch, tally, store, decided, timeoutMs = DEFAULT_TIMEOUT_MS }: Search,
): Promise<Result> {
  const set = new PatternSet(watch.patterns);
  store.subscribe((record) => {
    tally.read(record);
    watch.offer(record, set.matching(record), set);
    if (watch.isMet) decided.resolve();
  });
  const listener = await listenOn(store, args);
  await race(decided.promise, timeoutMs).finally(() => listener.close());
  const when = `within ${formatDuration(timeoutMs)}`;
  return { outcome: watch.outcome(() => store.since(0)), lines: store.position, when, quote: quoteRecord };
}
