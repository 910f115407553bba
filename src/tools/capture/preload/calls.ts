// The three ways in which a function answers: at once, to a callback, or with a promise.

import { type Fn, getCallerLocation } from "./internals.js";
import { patch } from "./patch.js";
import { Source, type Tape } from "./tape.js";

/** How a function's arguments and result go on record, where they cannot as they are. */
export interface Form {
  shown?(args: unknown[], self: unknown): unknown[];
  pack?(result: unknown, args: unknown[]): unknown;
  unpack?(packed: unknown, args: unknown[]): unknown;
  /** What a callback gets after the result. */
  extra?(args: unknown[]): unknown;
  /** The files of callers whose calls are not the program's. */
  readonly exempt?: RegExp;
}

export type Style = (
  tape: Tape,
  name: string,
  form: Form,
  real: Fn,
  self: unknown,
  args: unknown[],
) => unknown;

export const RESULT_ONLY: Form = { shown: () => [] };

let lastJob = 0;

/** A name for work that answers later. A playback takes it from the capture, so lines can be added and removed. */
export function newJob(): string {
  return `job${++lastJob}`;
}

/** Opens the source of a job that answers once. */
export function awaitJob(tape: Tape, name: string, inputs: Readonly<Record<string, Fn>>): Source {
  const once = Object.entries(inputs).map(([input, handle]) => [
    input,
    (...args: unknown[]) => {
      tape.close(source);
      handle(...args);
    },
  ]);
  const source = new Source(name, Object.fromEntries(once));
  return tape.open(source);
}

/** Makes a call that begins a job. `begin` gets the means to report its end, which it may do at any time. */
function startJob(
  tape: Tape,
  name: string,
  args: readonly unknown[],
  begin: (report: (input: string, ...args: unknown[]) => void) => void,
  inputs: Readonly<Record<string, Fn>>,
): void {
  let source: Source | undefined;
  let early: [string, unknown[]] | undefined;
  const job = tape.call(name, args, () => {
    begin((input, ...results) => {
      if (source) tape.post(source, input, results);
      else early = [input, results];
    });
    return newJob();
  });
  source = awaitJob(tape, job, inputs);
  if (early) tape.post(source, ...early);
}

const same = (value: unknown): unknown => value;

export const atOnce: Style = (tape, name, { shown, pack = same, unpack = same }, real, self, args) =>
  unpack(
    tape.call(name, shown?.(args, self) ?? args, () => pack(real.apply(self, args), args)),
    args,
  );

export const toCallback: Style = (tape, name, form, real, self, all) => {
  const at = all.findLastIndex((arg) => typeof arg === "function");
  if (at < 0) return atOnce(tape, name, form, real, self, all);
  const [args, callback] = [all.slice(0, at), all[at] as Fn];
  const { shown, pack, unpack, extra } = form;
  const begin = (report: Fn | ((input: string, ...args: unknown[]) => void)): unknown =>
    real.call(self, ...args, (...results: unknown[]) =>
      report("done", ...(pack ? [results[0], pack(results[1] ?? 0, args)] : results)),
    );
  return startJob(tape, name, shown?.(args, self) ?? args, begin, {
    done: (...results) => {
      if (!unpack)
        return callback(...results.slice(0, results.findLastIndex((one) => one !== undefined) + 1));
      return callback(results[0], unpack(results[1], args), ...(extra ? [extra(args)] : []));
    },
  });
};

export const asPromise: Style = (tape, name, { shown, pack = same, unpack = same }, real, self, args) =>
  new Promise((resolve, failed) => {
    const begin = (report: (input: string, result: unknown) => void): unknown =>
      (real.apply(self, args) as Promise<unknown>).then(
        (result) => report("done", pack(result, args)),
        (error) => report("failed", error),
      );
    startJob(tape, name, shown?.(args, self) ?? args, begin, {
      done: (packed) => resolve(unpack(packed, args)),
      failed,
    });
  });

/** Puts functions of `owner` on the tape, under the names `title.NAME`. */
export function record(
  tape: Tape,
  owner: object,
  title: string,
  names: readonly string[],
  style: Style = atOnce,
  form: Form = {},
): void {
  for (const key of names) {
    const name = `${title}.${key}`;
    patch(
      owner,
      key,
      (real) =>
        function (...args) {
          if (tape.isOutside || form.exempt?.test(getCallerLocation()?.[2] ?? ""))
            return real.apply(this, args);
          return style(tape, name, form, real, this, args);
        },
    );
  }
}
