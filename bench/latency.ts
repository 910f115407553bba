import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { LogWatcher } from "../src/index.js";
import { patterns } from "./corpus.js";
import { quantile, startProgram } from "./measure.js";

const WARM_UP = 500;
const SAMPLES = 5000;

function microsecondsSince(line: string): number {
  const now = process.hrtime.bigint();
  return Number(now - BigInt(line.slice(line.lastIndexOf("@") + 1).trim())) / 1000;
}

/** Microseconds from another process's write until a promise resolves, for a watch and a bare socket in turn. */
export async function latencies(): Promise<Record<"watch" | "bare", { median: number; p99: number }>> {
  const log = new LogWatcher({ ohDarn: patterns(200) });
  const port = await log.listen();
  let onData = (_: string): void => {};
  const bare = createServer((socket) => socket.on("data", (chunk) => onData(chunk.toString()))).listen(
    0,
    "127.0.0.1",
  );
  await once(bare, "listening");
  const { child } = startProgram("pinger.js", []);
  const samples = { watch: [] as number[], bare: [] as number[] };
  for (let round = 0; round < WARM_UP + SAMPLES; round++) {
    const text = `notice: Node n${100 + (round % 100)} state is now lost`;
    const ping = (to: number): unknown => child.stdin?.write(`${to} ${text}\n`);
    const [line] = await log.expect(text, () => ping(port));
    samples.watch.push(microsecondsSince(line?.message ?? ""));
    const arrival = new Promise<string>((resolve) => {
      onData = resolve;
    });
    ping((bare.address() as AddressInfo).port);
    samples.bare.push(microsecondsSince(await arrival));
  }
  child.stdin?.end();
  bare.close();
  await log.close();
  const summarise = (all: number[]): { median: number; p99: number } => ({
    median: quantile(all.slice(WARM_UP), 0.5),
    p99: quantile(all.slice(WARM_UP), 0.99),
  });
  return { watch: summarise(samples.watch), bare: summarise(samples.bare) };
}
