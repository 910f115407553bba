import { printable } from "../../base/printable.js";
import type { Summary } from "../../journal/summary.js";
import type { Output } from "../../report/screen.js";
import { ShrinkReporter } from "../../report/shrink-terminal.js";
import { TerminalReporter } from "../../report/terminal.js";
import type { Caller } from "../monkey.js";
import { programName } from "./command.js";
import type { Interruption } from "./interruption.js";
import { STATUS } from "./status.js";
import { Watchdog } from "./watchdog.js";

/** Guards the process against the code of tests. */
export function guarding(watchdog: Watchdog): Pick<Caller, "onSystem" | "guard"> {
  return {
    onSystem: ({ limits, tests }) =>
      watchdog.start(Math.max(limits.test, ...tests.map((test) => test.limits.test ?? 0))),
    guard(run) {
      process.removeAllListeners("uncaughtException").on("uncaughtException", run.trouble);
      watchdog.serve(run);
    },
  };
}

/** What the command line does for whatever plays tests: it shows them, and guards against their code. */
export function terminalCaller(
  { signal }: Interruption,
  stream: NodeJS.WriteStream = process.stdout,
): Caller & { stop(): void } {
  const [watchdog, program] = [new Watchdog(), programName()];
  const excused = (one: NodeJS.WriteStream): Output => ({
    isTTY: one.isTTY,
    get columns() {
      return one.columns;
    },
    write: (text) => watchdog.excusing(() => one.write(text)),
  });
  const [output, errorOutput] = [excused(stream), excused(process.stderr)];
  const shrinks = new ShrinkReporter(output, program);
  return {
    signal,
    ...guarding(watchdog),
    reporterFor(folder, tally) {
      const reporter = new TerminalReporter({ output, errorOutput, folder, tally, program });
      return (event) => reporter.report(event);
    },
    onProgress: (event) => shrinks.progress(event),
    onShrunk: (result, folder) => shrinks.result(result, folder),
    onUnshrunk({ message }) {
      shrinks.stop();
      errorOutput.write(`fuzzy-monkey: cannot shrink: ${printable(message)}\n`);
    },
    stop: () => shrinks.stop(),
  };
}

export function statusOf({ verdict }: Summary, interruption: Interruption): number {
  return verdict === "interrupted" ? (interruption.status() ?? STATUS.error) : STATUS[verdict];
}
