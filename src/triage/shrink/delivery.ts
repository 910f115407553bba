import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import type { RunOptions } from "../../../generated/specs.js";
import type { Lacks } from "../../backends/backend.js";
import { type RunFolder, writeJson, writeWhole } from "../../journal/run-folder.js";
import { parseOptions, repeatArguments } from "../../run/plan/options.js";
import type { System } from "../../system/system.js";
import { type Sequence, slowNodesOf } from "./moves.js";
import { RESULT_FILE, RESULT_FORMAT, readShrunk, type Shrunk } from "./result.js";
import type { Rate } from "./search.js";
import { testFileText, testNameFor } from "./test-file.js";

const KNOWN_ROUNDS = 10;

/** What is being shrunk. */
export interface Subject {
  readonly signature: string;
  readonly leadUp: Sequence;
  /** What led up to its less likely occurrences. */
  readonly rivals: readonly Sequence[];
  readonly cluster: RunOptions;
  readonly system: System;
  readonly lacks: Lacks;
  /** Whether it comes only after the tests, as at the shutdown, which a loop would never reach. */
  readonly isAtEnd: boolean;
  /** Whether the run counted it as known. */
  readonly wasKnown: boolean;
}

/** Keeps the best sequence so far in the run's folder, as a test and a result. */
export class Delivery {
  readonly path: string;
  /** Whether the failure counted as known when it last came, so that it would not stop a loop. */
  isKnown = false;
  private readonly earlier: Shrunk | undefined;
  /** Where the result of an earlier shrink waits, until the one that replaces it has been seen to fail. */
  private readonly aside: string;
  private hasOffered = false;

  constructor(
    private readonly folder: RunFolder,
    number: number,
    private readonly subject: Subject,
    private readonly rateOf: (steps: Sequence) => Rate,
  ) {
    this.path = join(folder.shrunk, `${number}`);
    this.aside = join(folder.path, `.earlier-shrunk-${number}`);
    this.earlier = readShrunk(folder).find(({ signature }) => signature === subject.signature);
  }

  resultFor(steps: Sequence, isFinished: boolean): Shrunk {
    const { signature, leadUp } = this.subject;
    const [sequence, slow, { failed, tried }] = [
      steps.map(({ test }) => test),
      slowNodesOf(steps),
      this.rateOf(steps),
    ];
    const options = parseOptions({ ...this.optionsFor(steps, Object.keys(slow).length > 0), sequence });
    const args = [...repeatArguments(options, this.subject.system), ...this.limitFor(steps.length)];
    return {
      format: RESULT_FORMAT,
      signature,
      outOf: leadUp.length,
      sequence,
      slow,
      failed,
      tried,
      isFinished,
      args,
    };
  }

  /** Gives the result that stands now and, unless that is an earlier shrink's, the options that run its test once. */
  offer(steps: Sequence, isFinished: boolean): { result: Shrunk; options?: RunOptions } {
    const { path, earlier } = this;
    if (earlier && !isFinished && earlier.sequence.length <= steps.length)
      return { result: this.withdraw() ?? earlier };
    if (!this.hasOffered && existsSync(path)) {
      this.end();
      renameSync(path, this.aside);
    }
    this.hasOffered = true;
    const { system, signature, cluster } = this.subject;
    const name = testNameFor(
      steps,
      system.tests.map((test) => test.name),
    );
    const file = join(path, `${name}.ts`);
    rmSync(path, { recursive: true, force: true });
    mkdirSync(path, { recursive: true });
    writeWhole(file, testFileText(name, steps, signature));
    const options = {
      ...this.optionsFor(steps, false),
      test: [...(cluster.test ?? []), file],
      sequence: [name],
    };
    const args = [
      ...repeatArguments({ ...parseOptions(options), test: options.test }, system),
      ...this.limitFor(1),
    ];
    const result = this.save({
      ...this.resultFor(steps, isFinished),
      test: { file: relative(this.folder.path, file), args },
    });
    return { result, options: { ...options, iterations: 1, seed: cluster.seed } };
  }

  /** Takes back what was offered. Gives the earlier shrink's result, if that stands again. */
  withdraw(): Shrunk | undefined {
    if (this.hasOffered) rmSync(this.path, { recursive: true, force: true });
    if (this.hasOffered && existsSync(this.aside)) renameSync(this.aside, this.path);
    this.hasOffered = false;
    return this.earlier;
  }

  end(): void {
    rmSync(this.aside, { recursive: true, force: true });
  }

  save(result: Shrunk): Shrunk {
    writeJson(join(this.path, RESULT_FILE), result);
    return result;
  }

  private limitFor(tests: number): string[] {
    if (this.subject.isAtEnd) return ["--iterations", `${tests}`];
    return this.isKnown ? ["--iterations", `${KNOWN_ROUNDS * tests}`] : ["--until-fail"];
  }

  /** The options under which a sequence is to be run: with the settings that its boot drew, and no seed. */
  private optionsFor(steps: Sequence, isMixed: boolean): RunOptions {
    const { cluster, system } = this.subject;
    const speeds = isMixed ? "mixed" : system.speeds === "mixed" ? "equal" : undefined;
    return { ...cluster, seed: undefined, speeds, set: { ...steps[0]?.boot.settings, ...cluster.set } };
  }
}
