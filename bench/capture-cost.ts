// What a capture costs, and how quick and how small its playback is.
import { once } from "node:events";
import { readFileSync, rmSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  capturing,
  childrenOf,
  converse,
  fixture,
  MONKEY,
  ping,
  runToEnd,
  type Server,
  startServer,
} from "./capture-subjects.js";
import { quantile } from "./measure.js";

const CONNECTIONS = 32;
const REQUEST = Buffer.from("GET / HTTP/1.1\r\nHost: localhost\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n");

/** Each connection sends its next request when it has its answer, which comes in one piece. */
export async function load(port: number, requests: number, request = REQUEST): Promise<void> {
  let left = requests;
  const buffer = Buffer.alloc(4096);
  const client = (): Promise<unknown> => {
    const next = (): boolean => {
      if (left-- > 0) socket.write(request);
      else socket.end();
      return true;
    };
    const socket = connect(
      { port, host: "127.0.0.1", noDelay: true, onread: { buffer, callback: next } },
      next,
    );
    return once(socket, "close");
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, client));
}

/** The processor time of a server's main thread, which is what limits it. */
function busySeconds({ child }: Server): number {
  const [pid = child.pid] = childrenOf(child.pid);
  return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e9;
}

export interface Throughput {
  readonly perSecond: number;
  readonly perBusySecond: number;
}

/** Both servers stay up and take turns. A ratio is the median of those of each round. */
export async function throughput(
  folder: string,
  kind: string,
  requests: number,
): Promise<Record<"plain" | "captured" | "ratio", Throughput>> {
  const [file, command] = [join(folder, "load.capture"), [process.execPath, fixture("hello.cjs"), kind]];
  const servers = [
    await startServer(command, folder),
    await startServer([...capturing(file), ...command], folder),
  ] as const;
  const measure = async (server: Server): Promise<Throughput> => {
    const [startedAt, busyBefore] = [performance.now(), busySeconds(server)];
    await load(server.ports[0], requests);
    return {
      perSecond: (1000 * requests) / (performance.now() - startedAt),
      perBusySecond: requests / (busySeconds(server) - busyBefore),
    };
  };
  const rounds: [Throughput, Throughput][] = [];
  for (let round = 0; round < 18; round++)
    rounds.push([await measure(servers[0]), await measure(servers[1])]);
  await Promise.all(servers.map((server) => server.stop()));
  rmSync(file);
  const median = (of: (plain: number, captured: number) => number): Throughput => {
    // The first three warm the servers up.
    const over = (key: keyof Throughput): number =>
      quantile(
        rounds.slice(3).map(([plain, captured]) => of(plain[key], captured[key])),
        0.5,
      );
    return { perSecond: over("perSecond"), perBusySecond: over("perBusySecond") };
  };
  return {
    plain: median((plain) => plain),
    captured: median((_, captured) => captured),
    ratio: median((plain, captured) => captured / plain),
  };
}

async function playbackSeconds(
  file: string,
  folder: string,
  through: readonly string[] = [],
): Promise<number> {
  const startedAt = performance.now();
  const { status, stderr } = await runToEnd([...through, ...MONKEY, "playback", file, "--quiet"], folder);
  if (status !== 0) throw new Error(stderr);
  return (performance.now() - startedAt) / 1000;
}

/** A daemon that each second gets a client and a datagram, and saves a file. */
export async function idleMinute(folder: string): Promise<{ ran: number; played: number }> {
  const [file, startedAt] = [join(folder, "idle.capture"), performance.now()];
  const server = await startServer([...capturing(file), process.execPath, fixture("daemon.cjs")], folder, {
    SAVE_MS: "1000",
  });
  while (performance.now() - startedAt < 60_000)
    await Promise.all([
      converse(server.ports[0], "time"),
      ping(server.ports[1], Buffer.from("ping")),
      sleep(1000),
    ]);
  await server.stop();
  const ran = (performance.now() - startedAt) / 1000;
  const times: number[] = [];
  for (let round = 0; round < 5; round++) times.push(await playbackSeconds(file, folder));
  return { ran, played: quantile(times, 0.5) };
}

export interface Footprint {
  readonly fileMb: number;
  readonly captureMb: number;
  readonly playbackMb: number;
}

/** Peak resident memory: of the server, and of the larger of a playback's two processes. */
export async function footprint(folder: string, requests: number): Promise<Footprint> {
  const [file, peak] = [join(folder, "long.capture"), join(folder, "peak")];
  const server = await startServer([...capturing(file), process.execPath, fixture("hello.cjs")], folder);
  for (let sent = 0; sent < requests; sent += 1000) await load(server.ports[0], 1000);
  const status = readFileSync(`/proc/${childrenOf(server.child.pid)[0]}/status`, "utf8");
  await server.stop();
  await playbackSeconds(file, folder, ["time", "--format=%M", `--output=${peak}`]);
  const fileMb = statSync(file).size / 1e6;
  rmSync(file);
  return {
    fileMb,
    captureMb: Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000,
    playbackMb: Number(readFileSync(peak, "utf8")) / 1000,
  };
}
