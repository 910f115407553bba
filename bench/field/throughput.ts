// The shop under full load: plain, validated with the default limits, and the same but never backing off.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { savedStatus } from "../../src/tools/field/status.js";
import { load } from "../capture-cost.js";
import { childrenOf } from "../capture-subjects.js";
import { ORDER, startShop, validating } from "./shop.js";

const MEASURED_MS = 90_000;
const REQUESTS = 2000;
const WARM_UP_ROUNDS = 10;
const CONTENDERS = { plain: undefined, "default limits": [], "--busy 100%": ["--busy", "100%"] };

/** Of all its threads. */
function cpuMsOf(pid: number | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

export async function throughput(folder: string): Promise<string[][]> {
  const contenders = [];
  for (const [at, [name, flags]] of Object.entries(CONTENDERS).entries()) {
    const out = join(folder, `load-${at}`);
    // Like the others, the plain one gets a session of its own, by which Linux shares out a busy processor.
    const server = await startShop(folder, flags ? validating(out, ...flags) : ["setsid"]);
    const isShop = (pid: number): boolean =>
      readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("server.js");
    const pid = childrenOf(server.child.pid).find(isShop) ?? server.child.pid;
    const coordinator = flags && server.child;
    contenders.push({ name, out, server, coordinator, pid, ms: 0, cpuMs: 0 });
  }
  // They take turns, and a coordinator stands still while the others have theirs. Its clock goes on, so it
  // takes three times as many snapshots for each second of load as it would alone.
  for (const { coordinator } of contenders) coordinator?.kill("SIGSTOP");
  let rounds = -WARM_UP_ROUNDS;
  for (const endsAt = performance.now() + MEASURED_MS; performance.now() < endsAt || rounds < 1; rounds++)
    for (const one of rounds % 2 ? contenders : contenders.toReversed()) {
      one.coordinator?.kill("SIGCONT");
      const [startedAt, before] = [performance.now(), cpuMsOf(one.pid)];
      await load(one.server.ports[0], REQUESTS, ORDER);
      if (rounds >= 0) {
        one.ms += performance.now() - startedAt;
        one.cpuMs += cpuMsOf(one.pid) - before;
      }
      one.coordinator?.kill("SIGSTOP");
    }
  for (const { server } of contenders) {
    server.child.kill("SIGCONT");
    await server.stop();
  }
  const [plain] = contenders;
  const rate = (ms: number): string => Math.round((1000 * rounds * REQUESTS) / ms).toLocaleString("en");
  const loss = (ms: number, plainMs = ms): string => `${(100 * (1 - plainMs / ms)).toFixed(1)}%`;
  return [
    [
      "",
      "requests a second",
      "loss (target 5%)",
      "a processor second",
      "loss",
      "validations",
      "their processor time",
    ],
    ...contenders.map(({ name, out, ms, cpuMs }) => {
      const status = savedStatus(out);
      const work = status
        ? [`${status.validations}`, `${((100 * status.cpuMs) / ms).toFixed(1)}% of one`]
        : [];
      return [name, rate(ms), loss(ms, plain?.ms), rate(cpuMs), loss(cpuMs, plain?.cpuMs), ...work];
    }),
  ];
}
