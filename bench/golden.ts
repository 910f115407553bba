// Fifty short golden sessions on Redis, against a plain harness that plays them one at a time with fixed waits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { stringify } from "yaml";
import { isPortTaken } from "../src/backends/linux/ports.js";
import { sleep } from "../src/base/deadline.js";
import { packageFile } from "../src/base/package-files.js";
import { medians, timeCommand } from "./measure.js";

const [SESSIONS, ROUNDS] = [50, 3];
const [SEND_MS, DRAIN_MS, PORT_POLL_MS] = [50, 300, 5];

interface Step {
  readonly send?: string;
  readonly until?: string;
  readonly drain?: true;
}

/** Each gives the steps of the session with this number. */
export const SCRIPTS = {
  "3 sends and a drain": (n) => [
    { send: `RPUSH list a b ${n}` },
    { drain: true },
    { send: `SET k value-${n}` },
    { send: "GET k", until: `value-${n}` },
  ],
  "2 sends and no drain": (n) => [{ send: `SET k value-${n}` }, { send: "GET k", until: `value-${n}` }],
} satisfies Record<string, (n: number) => Step[]>;

async function dialWhenOpen(port: number): Promise<Socket> {
  for (let tries = 0; tries < 2000; tries++) {
    const socket = connect({ host: "127.0.0.1", port, noDelay: true });
    if (await once(socket, "connect").catch(() => undefined)) return socket;
    await sleep(PORT_POLL_MS);
  }
  throw new Error("redis-server did not listen");
}

async function playPlainly(folder: string, port: number, steps: readonly Step[]): Promise<string> {
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""];
  const server = spawn("redis-server", args, { cwd: folder, stdio: "ignore" });
  const exited = once(server, "exit");
  try {
    const socket = await dialWhenOpen(port);
    let text = "";
    socket.on("data", (piece) => {
      text += piece;
    });
    for (const { send, until, drain } of steps) {
      if (send) socket.write(`${send}\r\n`);
      await sleep(drain ? DRAIN_MS : SEND_MS);
      if (drain) text = "";
      while (until && !text.includes(until)) await once(socket, "data");
    }
    socket.destroy();
    return text;
  } finally {
    server.kill("SIGKILL");
    await exited;
  }
}

/** In seconds. Ours is the whole command, with its start-up. */
export async function goldenBesidePlain(
  folder: string,
  script: (n: number) => Step[],
): Promise<{ ours: number; plain: number }> {
  const sessions = Array.from({ length: SESSIONS }, (_, n) => ({ name: `session ${n}`, steps: script(n) }));
  const [file, start] = [join(folder, "golden.yaml"), "redis-server --port {port} --save ''"];
  writeFileSync(file, stringify({ reference: start, candidate: start, sessions }));
  let port = 16_667;
  while (await isPortTaken(port)) port++;
  return medians(ROUNDS, {
    async ours() {
      const { seconds, output } = await timeCommand(process.execPath, [
        packageFile("bin/fuzzy-monkey.js"),
        "golden",
        file,
      ]);
      if (!output.includes(`: ${SESSIONS} passed in`))
        throw new Error(`the sessions did not pass:\n${output}`);
      return seconds;
    },
    async plain() {
      const startedAt = performance.now();
      for (const { steps } of sessions) {
        const reference = await playPlainly(folder, port, steps);
        if (reference !== (await playPlainly(folder, port, steps)))
          throw new Error("the plain harness saw a difference");
      }
      return (performance.now() - startedAt) / 1000;
    },
  });
}
