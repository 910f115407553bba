import { AsyncResource } from "node:async_hooks";
import type { Fn } from "../internals.js";
import { patch } from "../patch.js";
import type { Tape } from "../tape.js";
import { knownLink, type Link, linkOf } from "./handles.js";
import { statusName, statusNumber } from "./statuses.js";

export type Tap = (link: Link, real: Fn, handle: Record<string, unknown>, args: unknown[]) => unknown;

/** The means to tap the methods of one class of handle, with the taps that all classes share. */
export class HandleClass {
  private readonly tapped = new Set<string>();

  constructor(
    readonly tape: Tape,
    readonly methods: object,
    readonly kind: string,
  ) {}

  tap(names: readonly string[], make: (name: string) => Tap): void {
    const { tape, kind } = this;
    for (const name of names.filter((one) => !this.tapped.has(one))) {
      this.tapped.add(name);
      const tap = make(name);
      patch(
        this.methods,
        name,
        (real) =>
          function (...args) {
            const link = linkOf(tape, this, kind);
            return link && !tape.isOutside
              ? tap(link, real, this as Record<string, unknown>, args)
              : real.apply(this, args);
          },
      );
    }
  }

  /** A call that answers with a status. */
  status(link: Link, name: string, shown: readonly unknown[], real: () => unknown): number {
    return statusNumber(
      this.tape,
      this.tape.call(`${link.name}.${name}`, shown, () => statusName(real())),
    );
  }

  /** The same, for one that is too common to be worth a line unless it fails. */
  quietStatus(link: Link, name: string, real: () => unknown): number {
    return statusNumber(
      this.tape,
      this.tape.remark(link.name, name, () => statusName(real())),
    );
  }

  /** Methods that take a request, whose `oncomplete` is called later with what `results` gives. */
  tapRequests(
    names: readonly string[],
    input: string,
    results: (status: number, handle: object, request: object) => unknown[],
  ): void {
    const { tape } = this;
    this.tap(names, (name) => (link, real, handle, args) => {
      const request = args[0] as { oncomplete: Fn };
      const { oncomplete } = request;
      request.oncomplete = (status) => tape.arrive(link.source, input, [statusName(status)]);
      const status = this.status(link, name, args.slice(1), () => real.apply(handle, args));
      if (status === 0)
        link.await(input, (ending) =>
          oncomplete.apply(request, results(statusNumber(tape, ending), handle, request)),
        );
      return status;
    });
  }

  /** Call it last: it takes all of the class's own methods that are left. */
  tapTheRest(others: readonly string[]): void {
    const { tape } = this;
    const close = Reflect.get(this.methods, "close") as Fn;
    this.tap(["close", "reset"], (name) => (link, real, handle, [then]) => {
      tape.announce(`${link.name}.${name}`, []);
      link.await("closed", () => {
        tape.close(link.source);
        if (typeof then === "function") then.call(handle);
      });
      if (!tape.isLive) close.call(handle);
      return this.quietStatus(
        link,
        "closing",
        () => real.call(handle, () => tape.arrive(link.source, "closed", [])) ?? 0,
      );
    });
    // These fill in their last argument.
    this.tap(["getsockname", "getpeername", "bufferSize"], (name) => (link, real, handle, args) => {
      const out = args.at(-1) as object;
      const answer = tape.call(
        `${link.name}.${name}`,
        args.slice(0, -1),
        () => statusName(real.apply(handle, args)) ?? out,
      );
      if (typeof answer !== "object") return statusNumber(tape, answer);
      Object.assign(out, answer);
      return name === "bufferSize" && "code" in out ? undefined : 0;
    });
    this.tap(
      others,
      (name) => (link, real, handle, args) => this.status(link, name, args, () => real.apply(handle, args)),
    );
    patch(
      this.methods,
      "asyncReset",
      (real) =>
        function (...args) {
          const link = knownLink(this);
          if (link) link.source.scope = new AsyncResource("FuzzyMonkeySource");
          return real.apply(this, args);
        },
    );
    this.tapGetter("fd", (link, real) => tape.call(`${link.name}.fd`, [], real));
  }

  tapGetter(name: string, get: (link: Link, real: () => unknown) => unknown): void {
    const { tape } = this;
    const above = Object.getPrototypeOf(this.methods);
    const own = Object.getOwnPropertyDescriptor(this.methods, name);
    if (own && !own.configurable) return;
    Object.defineProperty(this.methods, name, {
      configurable: true,
      get() {
        const real = (): unknown => (own?.get ? own.get.call(this) : Reflect.get(above, name, this));
        const link = knownLink(this);
        return link && !tape.isOutside ? get(link, real) : real();
      },
    });
  }
}
