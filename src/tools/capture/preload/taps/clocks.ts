import { performance } from "node:perf_hooks";
import { record } from "../calls.js";
import { builtin } from "../internals.js";
import { define, patch } from "../patch.js";
import type { Tape } from "../tape.js";

function tapDate(tape: Tape): void {
  const RealDate = Date;
  record(tape, RealDate, "Date", ["now"]);
  // A test library may replace `Date.now`, which has no bearing on `new Date()`.
  const { now } = RealDate;
  const Tapped = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_real, args, Class) =>
      Reflect.construct(RealDate, args.length > 0 ? args : [now()], Class === Tapped ? RealDate : Class),
  }) as DateConstructor;
  define(globalThis, "Date", Tapped);
  define(RealDate.prototype, "constructor", Tapped);

  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format")?.get;
  Object.defineProperty(formats, "format", {
    get() {
      const real = format?.call(this);
      return (date: unknown = now()) => real(date);
    },
  });
  patch(
    formats,
    "formatToParts",
    (real) =>
      function (date = now()) {
        return real.call(this, date);
      },
  );
}

interface Temporal {
  readonly Now: { timeZoneId(): string };
  readonly Instant: {
    fromEpochMilliseconds(ms: number): { toZonedDateTimeISO(zone: unknown): Record<string, () => unknown> };
  };
}

function tapTemporal({ Now, Instant }: Temporal): void {
  const { now } = Date;
  const zoned = (zone: unknown = Now.timeZoneId()) =>
    Instant.fromEpochMilliseconds(now()).toZonedDateTimeISO(zone);
  patch(Now, "instant", () => () => Instant.fromEpochMilliseconds(now()));
  patch(Now, "zonedDateTimeISO", () => zoned);
  for (const part of ["DateTime", "Date", "Time"])
    patch(Now, `plain${part}ISO`, () => (zone) => zoned(zone)[`toPlain${part}`]?.());
}

export function tapClocks(tape: Tape): void {
  tapDate(tape);
  const temporal = Reflect.get(globalThis, "Temporal") as Temporal | undefined;
  if (temporal) tapTemporal(temporal);
  record(tape, process.hrtime, "process.hrtime", ["bigint"]);
  record(tape, process, "process", ["hrtime", "uptime"]);
  const methods = Object.getPrototypeOf(performance);
  record(tape, methods, "performance", ["now", "eventLoopUtilization"]);
  Object.defineProperty(methods, "timeOrigin", { get: () => tape.start.timeOrigin });
  // Marks and measures read the clock behind the public function's back.
  const { now } = methods;
  patch(
    methods,
    "mark",
    (real) =>
      function (name, options) {
        return real.call(this, name, {
          ...(options as object),
          startTime: (options as { startTime?: number })?.startTime ?? now.call(this),
        });
      },
  );
  patch(
    methods,
    "measure",
    (real) =>
      function (name, from, to) {
        if (typeof from !== "object" || from === null)
          return real.call(this, name, { start: from ?? 0, end: to ?? now.call(this) });
        const isOpen = !("end" in from || "duration" in from) && to === undefined;
        return real.call(this, name, isOpen ? { ...from, end: now.call(this) } : from, to);
      },
  );
}

/** The `Date:` header of `node:http`, which Node takes from a clock of its own and keeps for a second. */
export function tapDateHeader(): void {
  const { setUnrefTimeout } = builtin<{ setUnrefTimeout(run: () => void, ms: number): void }>(
    "internal/timers",
  );
  const TappedDate = Date;
  let header: string | undefined;
  const forget = (): void => {
    header = undefined;
  };
  patch(builtin("internal/http"), "utcDate", () => () => {
    if (header) return header;
    const date = new TappedDate();
    setUnrefTimeout(forget, 1000 - date.getMilliseconds());
    header = date.toUTCString();
    return header;
  });
}
