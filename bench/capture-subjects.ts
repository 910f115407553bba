// The programs that are captured, each with the traffic that it gets. The tests use them too.

import { type ChildProcess, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buffer, text } from "node:stream/consumers";
import { packageFile } from "../src/base/package-files.js";
import { quote } from "../src/base/shell-words.js";
import { CAPTURE_PRELOAD } from "../src/tools/capture/launch.js";
import { type LifeOrders, ORDERS_VARIABLE } from "../src/tools/capture/orders.js";
import { requireOption } from "../src/tools/inject/require-option.js";

export const MONKEY = [process.execPath, packageFile("bin/fuzzy-monkey.js")];
export const fixture = (name: string): string => packageFile("test/fixtures/capture", name);
export const capturing = (file: string): string[] => [...MONKEY, "capture", "--out", file, "--"];

export interface Ended {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export async function runToEnd(
  [program = "", ...args]: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): Promise<Ended> {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on("error", () => {}).end("some input\n");
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}

export function childrenOf(pid: number | undefined): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
}

export interface Server {
  readonly child: ChildProcess;
  readonly ports: readonly [number, number];
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export async function startServer(
  [program = "", ...args]: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): Promise<Server> {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [errors, closed] = [text(child.stderr), once(child, "close")];
  const [line] = await Promise.race([once(createInterface({ input: child.stdout }), "line"), closed]);
  if (typeof line !== "string") throw new Error(`the server did not start: ${await errors}`);
  const [first = 0, second = 0] = (line.match(/\d+/g) ?? []).map(Number);
  return {
    child,
    ports: [first, second],
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await closed)[0];
    },
  };
}

/** Sends lines to the daemon, and returns all that it answers. */
export function converse(port: number, ...lines: readonly string[]): Promise<string> {
  return text(connect(port, "127.0.0.1").end(lines.map((line) => `${line}\n`).join("")));
}

export async function ping(port: number, packet: Buffer): Promise<void> {
  const socket = createSocket("udp4");
  socket.send(packet, port, "127.0.0.1");
  await once(socket, "message");
  socket.close();
}

const times = <Result>(count: number, work: (index: number) => Promise<Result>): Promise<Result[]> =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

async function talkToDaemon({ ports: [tcp, udp] }: Server): Promise<void> {
  const rude = connect(tcp, "127.0.0.1");
  rude.write("big 100000\n");
  await Promise.all([
    once(rude, "data").then(() => rude.resetAndDestroy()),
    times(6, (client) => converse(tcp, "time", `née ${client}`, "nonce", "share 7")),
    times(12, (index) => ping(udp, Buffer.from([index, 0xff, 0]))),
  ]);
}

/** Eight clients at once, whose connections are still open when the server is told to stop. */
async function browse({ ports: [port] }: Server): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  await times(8, async (client) => {
    for (let round = 0; round < 12; round++) {
      const path = ["/", "/slow", "/file"][(client + round) % 3];
      const sent = request({
        host: "127.0.0.1",
        port,
        path,
        agent,
        method: "POST",
        headers: { "content-type": "text/plain" },
      });
      await buffer((await once(sent.end(`${client}:${round}`), "response"))[0]);
    }
  });
}

type Subject = (node: string, file: string) => Promise<unknown>;

function served(name: string, traffic: (server: Server) => Promise<void>): Subject {
  return async (node, file) => {
    const server = await startServer([...capturing(file), node, fixture(name)], dirname(file));
    await traffic(server).finally(server.stop);
  };
}

/** Each writes one capture, of a program that runs on the Node given. */
export const SUBJECTS: Readonly<Record<string, Subject>> = {
  "a TCP and UDP daemon": served("daemon.cjs", talkToDaemon),
  "a node:http server": served("http-server.mjs", browse),
  "an Express application": served("express-app.cjs", browse),
  async "a fetch client"(node, file) {
    const server = await startServer([process.execPath, fixture("http-server.mjs")], dirname(file));
    await runToEnd(
      [...capturing(file), node, fixture("fetch-client.mjs"), `${server.ports[0]}`],
      dirname(file),
    );
    await server.stop("SIGKILL");
  },
  "a program with every effect": (node, file) =>
    runToEnd([...capturing(file), node, fixture("effects.mjs")], dirname(file)),
};

/** Runs `demo` on that Node, and returns the capture of every life, where `--capture` would keep only a failure's. */
export async function captureAllLives(
  node: string,
  folder: string,
  flags: readonly string[],
): Promise<string[]> {
  const [bin, lives] = [join(folder, "bin"), join(folder, "lives")];
  for (const path of [bin, lives]) mkdirSync(path);
  const orders: LifeOrders = { mode: "life", stem: join(lives, "life"), limitBytes: 1e9, here: ["", ""] };
  const variables = `${ORDERS_VARIABLE}=${quote(JSON.stringify(orders))} NODE_OPTIONS=${quote(requireOption(packageFile("dist", CAPTURE_PRELOAD.bundle)))}`;
  writeFileSync(join(bin, "node"), `#!/bin/sh\n${variables} exec ${quote(node)} "$@"\n`);
  chmodSync(join(bin, "node"), 0o755);
  const { status, stdout } = await runToEnd([...MONKEY, "run", "demo", "--out", "run", ...flags], folder, {
    PATH: `${bin}:${process.env.PATH}`,
  });
  if (status !== 0) throw new Error(`the run of demo did not pass:\n${stdout}`);
  return readdirSync(lives).map((name) => join(lives, name));
}
