// Signals, and each way in which a process can end.
import { constants } from "node:os";
import { ABORT, CRASH, EXIT } from "../line.js";
import { binding, type Fn, type Native } from "./internals.js";
import { patch } from "./patch.js";
import { Player } from "./player.js";
import { Source, type Tape } from "./tape.js";
import { hasTimers, inTurn, survivesExceptions } from "./turns.js";

const status = (): number => Number(process.exitCode ?? 0);

function describe(thrown: unknown): string {
  if (thrown instanceof Error) return `${thrown.name}: ${thrown.message}`;
  return typeof thrown === "object" && thrown !== null ? "an object that is no Error" : String(thrown);
}

export function tapEnding(tape: Tape): void {
  let emit = process.emit as Fn;
  const reject = (input: string, args: string[], why: string): void => {
    if (tape instanceof Player) tape.script.reject(`process.${input}`, args, why);
  };
  let isEnding = false;
  const source = tape.open(
    new Source("process", {
      signal(name: NodeJS.Signals) {
        if (process.listenerCount(name) === 0)
          reject("signal", [name], "the program does not handle that signal");
        emit.call(process, name, name, constants.signals[name]);
      },
      idle() {
        if (hasTimers()) reject("idle", [], "the program still has a timer running");
        emit.call(process, "beforeExit", status());
      },
      end() {
        isEnding = true;
        Reflect.set(process, "_exiting", true);
        emit.call(process, "exit", status());
        tape.end(EXIT, [status()]);
        if (tape instanceof Player) tape.script.runOut();
      },
    }),
  );

  patch(
    binding<{ Signal: Native }>("signal_wrap").Signal.prototype,
    "start",
    (real) =>
      function (number) {
        if (!tape.isLive) return 0;
        const names = Object.entries(constants.signals).flatMap(([one, its]) => (its === number ? one : []));
        const handle = this as { onsignal: Fn };
        handle.onsignal = () => {
          const heard = names.find((one) => process.listenerCount(one) > 0);
          if (heard) tape.arrive(source, "signal", [heard]);
        };
        return real.call(this, number);
      },
  );

  // Node emits these two from outside any turn, when the event loop has run dry. Libraries wrap `emit`
  // to hear of the end, and what they do belongs within the turn too.
  function fromLoop(this: unknown, ...args: unknown[]): unknown {
    const [event] = args;
    if (event !== "beforeExit" && event !== "exit") return emit.apply(this, args);
    tape.arrive(source, event === "exit" ? "end" : "idle", []);
    return true;
  }
  Object.defineProperty(process, "emit", {
    get: () => (isEnding || inTurn() ? emit : fromLoop),
    set(wrapped: Fn) {
      emit = wrapped;
    },
    configurable: true,
  });

  patch(
    process,
    "exit",
    (real) =>
      function (...args) {
        isEnding = true;
        return real.apply(this, args);
      },
  );
  patch(
    process,
    "reallyExit",
    (real) =>
      function (code) {
        tape.end(EXIT, [Number(code ?? 0)]);
        return real.call(this, code);
      },
  );
  patch(process, "abort", (real) => () => {
    tape.end(ABORT, []);
    return tape instanceof Player ? tape.script.runOut() : real();
  });
  patch(
    process,
    "_fatalException",
    (real) =>
      function (...args) {
        if (!survivesExceptions()) {
          tape.announce(CRASH, [describe(args[0])]);
          isEnding = true;
        }
        const isHandled = real.apply(this, args);
        if (!isHandled) tape.end(EXIT, [status()]);
        return isHandled;
      },
  );
  patch(
    process,
    "kill",
    (real) =>
      function (...args) {
        if (tape.isOutside) return real.apply(this, args);
        tape.announce("process.kill", args);
        tape.remark("process", "killFailed", () => void real.apply(this, args));
        return true;
      },
  );
}
