// The preload's side of `intercept`.
import { types } from "node:util";
import { INTERCEPTOR } from "../orders.js";
import { awaitJob, newJob } from "./calls.js";
import type { Fn } from "./internals.js";
import { define } from "./patch.js";
import { Source, type Tape } from "./tape.js";

/** A result that is a promise is on record as the job that will settle it. */
interface Promised {
  readonly promised: string;
}

function isPromised(value: unknown): value is Promised {
  return /^job\d+$/.test(String((value as Partial<Promised> | undefined)?.promised));
}

export function serveIntercept(tape: Tape): void {
  let lastCallback = 0;
  define(globalThis, INTERCEPTOR, (title: string, fn: Fn, self: unknown, args: unknown[]): unknown => {
    if (tape.isOutside) return fn.apply(self, args);
    const name = `intercept.${title}`;
    let isCalling = true;
    let isCalledEarly = false;
    const sources = args.map((arg) =>
      typeof arg === "function"
        ? tape.open(new Source(`callback${++lastCallback}`, { call: arg as Fn }))
        : undefined,
    );
    const given = sources.map((source, at) => {
      if (!source) return args[at];
      return (...results: unknown[]) => {
        if (!isCalling) return tape.post(source, "call", results);
        isCalledEarly = true;
        return (args[at] as Fn)(...results);
      };
    });
    let promise: Promise<unknown> | undefined;
    const run = (): unknown => {
      try {
        const result = tape.outsideForGood(() => fn.apply(self, given));
        if (!types.isPromise(result)) return result;
        promise = result;
        return { promised: newJob() };
      } finally {
        isCalling = false;
        if (isCalledEarly) tape.gap(`${name}, which calls back before it returns`);
      }
    };
    const result = tape.call(
      name,
      sources.map((source, at) => source?.name ?? args[at]),
      run,
    );
    if (!isPromised(result)) return result;
    return new Promise((done, failed) => {
      const job = awaitJob(tape, result.promised, { done, failed });
      promise?.then(
        (value) => tape.post(job, "done", [value]),
        (error) => tape.post(job, "failed", [error]),
      );
    });
  });
}
