import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? Number.NaN;
}

/** Runs the contenders in turn, round after round, so that a slow spell of the machine hits them all. */
export async function medians<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<number>>(contenders).map(([name, run]) => ({
    name,
    run,
    results: [] as number[],
  }));
  for (let round = 0; round < rounds; round++)
    for (const { run, results } of entries) results.push(await run());
  return Object.fromEntries(entries.map(({ name, results }) => [name, quantile(results, 0.5)])) as Record<
    Name,
    number
  >;
}

/** A whole command's time in seconds, with its start-up, and its output. */
export async function timeCommand(
  program: string,
  args: readonly string[],
): Promise<{ seconds: number; output: string }> {
  const startedAt = performance.now();
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const [output] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return { seconds: (performance.now() - startedAt) / 1000, output };
}

/** Starts one of the benchmark's own programs, which talks in lines. */
export function startProgram(
  name: string,
  args: readonly string[],
): { child: ChildProcess; nextLine(): Promise<string> } {
  const child = spawn(process.execPath, [new URL(name, import.meta.url).pathname, ...args], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async (): Promise<string> => {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${name} ended early`);
    return value;
  };
  return { child, nextLine };
}
