import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { historyText } from "../src/history/formats/own.js";
import { medians, timeCommand } from "./measure.js";
import { simulatedHistory } from "./simulated-history.js";

const ROUNDS = 9;
const OURS = [process.execPath, new URL("histories.js", import.meta.url).pathname] as const;

/** `command MODEL FILE...` prints a verdict for each file, then its seconds. */
async function timeChecks(
  [program, ...words]: readonly [string, ...string[]],
  model: string,
  files: readonly string[],
  verdicts: Set<string>,
): Promise<number> {
  const lines = (await timeCommand(program, [...words, model, ...files])).output.trim().split("\n");
  const seconds = Number(lines.pop());
  if (verdicts.add(lines.join()).size > 1) throw new Error(`the verdicts on ${files[0]} and the rest differ`);
  return seconds;
}

/** Our seconds and the peer's, for the files of a folder whose names match. */
export function besidePeer(
  peer: string,
  folder: string,
  model: string,
  names: RegExp,
): Promise<Record<"ours" | "theirs", number>> {
  const files = readdirSync(folder).flatMap((name) => (names.test(name) ? join(folder, name) : []));
  const verdicts = new Set<string>();
  return medians(ROUNDS, {
    ours: () => timeChecks(OURS, model, files, verdicts),
    theirs: () => timeChecks([peer], model, files, verdicts),
  });
}

/** The seconds for one key's history, and for one ten times as long. */
export function tenfold(folder: string, calls: number): Promise<Record<"short" | "long", number>> {
  const timed = (count: number): (() => Promise<number>) => {
    const file = join(folder, `${count}.jsonl`);
    writeFileSync(file, historyText(simulatedHistory({ clients: 10, calls: count }), "register"));
    return () => timeChecks(OURS, "register", [file], new Set(["valid"]));
  };
  return medians(ROUNDS, { short: timed(calls), long: timed(10 * calls) });
}
