import { formatDuration } from "../duration.js";
import { printable } from "../log/text.js";
import type { RunEvent, StartEvent, Verdict } from "../run/events.js";
import type { Summary } from "../run/summary.js";
import { nameOf, Tally } from "../run/summary.js";
import type { Output } from "./screen.js";
import { Screen } from "./screen.js";
import { alignColumns, testRows } from "./table.js";
import type { Judged } from "./wording.js";
import {
  describeChurn,
  describeConditions,
  describeCounts,
  describeRun,
  plural,
  remarkLines,
  repeatCommand,
} from "./wording.js";

const BAR_CHARS = 20;
const NAME_CHARS = 22;
const TARGET_CHARS = 8;
const INDENT = " ".repeat(7);

type Colour = "green" | "red" | "yellow" | "dim";
const LABELS: Readonly<Record<Verdict, [string, Colour]>> = {
  pass: ["pass ", "green"],
  fail: ["FAIL ", "red"],
  error: ["ERROR", "yellow"],
  skip: ["skip ", "dim"],
};
const ENDINGS: Readonly<Record<Summary["verdict"], [string, Colour]>> = {
  pass: ["PASSED", "green"],
  fail: ["FAILED", "red"],
  error: ["NO VERDICT", "yellow"],
  interrupted: ["INTERRUPTED", "yellow"],
};

export interface TerminalOptions {
  readonly output: Output;
  /** Where trouble goes that ends the run before or outside any test. */
  readonly errorOutput: Output;
  readonly folder: string;
  /** How the user calls this program. */
  readonly program: string;
}

/** Shows a run as it goes: a line for each test, each failure with its evidence, and a closing table. */
export class TerminalReporter {
  private readonly screen: Screen;
  private readonly tally = new Tally();
  private start: StartEvent | undefined;
  private readonly startedAt = performance.now();
  private doing = "booting";
  private firstBad: number | undefined;

  constructor(private readonly options: TerminalOptions) {
    this.screen = new Screen(options.output);
  }

  report(event: RunEvent): void {
    const { screen } = this;
    this.tally.add(event);
    if (event.type === "start") this.opening(event);
    else if (event.type === "begin") this.doing = event.test;
    else if (event.type === "action")
      this.doing = `${this.doing.split(":")[0]}: ${event.action} ${event.node}`;
    else if (event.type === "note") screen.print(`${screen.colours.cyan("note:")} ${printable(event.text)}`);
    else if (event.type === "conditions") screen.print(...describeConditions(event).map(printable));
    else if (event.type === "churn")
      screen.print(
        screen.colours.dim(
          `${INDENT}late churn from test ${event.iteration}: ${plural(event.count, "line")}`,
        ),
      );
    else if (event.type === "end") this.closing(event.ms);
    else if (event.type !== "error") this.judged(event);
    else {
      screen.show(undefined);
      this.options.errorOutput.write(
        `fuzzy-monkey: ${event.message.split("\n").map(printable).join("\n  ")}\n`,
      );
    }
  }

  private opening(start: StartEvent): void {
    const { colours } = this.screen;
    this.start = start;
    this.screen.print(
      colours.bold(printable(describeRun(start))),
      ...[...new Set(start.inapplicable.map(({ reason }) => reason))].map((why) => {
        const names = start.inapplicable.flatMap(({ name, reason }) => (reason === why ? name : []));
        return colours.dim(
          printable(`${names.join(", ")} ${names.length > 1 ? "do" : "does"} not apply: ${why}`),
        );
      }),
    );
    this.screen.show(() => this.progress(start));
  }

  private progress({ limit }: StartEvent): string {
    const { summary } = this.tally;
    const elapsedMs = performance.now() - this.startedAt;
    const share = Math.max(
      summary.iterations / (limit.iterations ?? Number.POSITIVE_INFINITY),
      elapsedMs / (limit.durationMs ?? Number.POSITIVE_INFINITY),
    );
    const filled = Math.min(BAR_CHARS, Math.floor(share * BAR_CHARS));
    const bar = limit.iterations || limit.durationMs ? `[${"#".repeat(filled).padEnd(BAR_CHARS, ".")}] ` : "";
    const count = `${summary.iterations}${limit.iterations ? `/${limit.iterations}` : ""}`;
    const elapsed = formatDuration(Math.floor(elapsedMs / 1000) * 1000).replace(/^0ms$/, "0s");
    return `${bar}${count}  ${summary.failed} failed  ${elapsed}  ${this.doing}`;
  }

  private judged(event: Judged): void {
    const { colours } = this.screen;
    const [label, colour] = LABELS[event.verdict];
    const isTest = event.type === "iteration";
    const asides = [
      isTest && event.prepared.length > 0 && `first: ${event.prepared.join(", ")}`,
      event.reason,
    ];
    const aside = printable(asides.filter(Boolean).join("; "));
    const cells = [
      String(isTest ? event.iteration : "").padStart(5),
      colours[colour](label),
      nameOf(event).padEnd(NAME_CHARS),
      (isTest ? event.targets.join() : "").padEnd(TARGET_CHARS),
      formatDuration(event.ms).padStart(6),
      ...(aside ? [colours.dim(aside)] : []),
    ];
    const remarks = remarkLines(event, true).map(
      (line) => INDENT + (line.startsWith(" ") ? printable(line) : colours[colour](printable(line))),
    );
    this.doing = remarks.length > 0 ? "rebuilding" : "";
    if (remarks.length > 0) {
      this.firstBad ??= event.iteration;
      remarks.push(`${INDENT}repeat with: ${this.repeat(event.iteration)}`);
    }
    this.screen.print(cells.join("  "), ...remarks);
  }

  private closing(ms: number): void {
    const { screen, tally, firstBad } = this;
    const { summary } = tally;
    const [word, colour] = ENDINGS[summary.verdict];
    screen.show(undefined);
    if (tally.tests.size > 0) screen.print("", ...alignColumns(testRows(tally)));
    const excused = [...tally.excused].map(([label, count]) =>
      printable(`ignored ${plural(count, "line")}: ${label}`),
    );
    if (excused.length > 0) screen.print("", ...excused);
    const churn = [...tally.churn.values()].map(({ worst }) =>
      printable(`late churn: ${describeChurn(worst)}`),
    );
    if (churn.length > 0) screen.print("", ...churn);
    screen.print(
      "",
      `${screen.colours.bold(screen.colours[colour](word))}: ${describeCounts(summary)} in ${formatDuration(ms)}, seed ${printable(summary.seed)}`,
      `logs and report: ${printable(this.options.folder)}`,
      ...(firstBad === undefined ? [] : [`repeat with: ${this.repeat(firstBad)}`]),
    );
  }

  private repeat(iteration: number): string {
    return this.start ? printable(repeatCommand(this.start, iteration, this.options.program)) : "";
  }
}
