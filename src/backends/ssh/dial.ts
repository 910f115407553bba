import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Duplex } from "node:stream";
import { race, sleep, TIMED_OUT } from "../../base/deadline.js";
import { HarnessError } from "../../base/errors.js";
import { controlArguments } from "../linux/ssh.js";
import type { Connection } from "./connection.js";

/** With `-v`, `ssh` says this once the host has connected. */
const CONNECTED = "master session id";

/** `ssh` ends as soon as the far side has, and what it has passed on by then must still be read. */
function streamOf(child: ChildProcessWithoutNullStreams): Duplex {
  const { stdin, stdout, stderr } = child;
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => void stdout.resume(),
    write: (chunk: Buffer, _, done) => void stdin.write(chunk, () => done()),
    final: (done) => void stdin.end(() => done()),
    destroy(error, done) {
      child.kill("SIGKILL");
      for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
      done(error);
    },
  });
  stdin.on("error", () => {});
  stdout.on("data", (chunk: Buffer) => stream.push(chunk) || stdout.pause());
  stdout.on("error", (error) => stream.destroy(error)).on("end", () => stream.push(null));
  return stream;
}

/** Connects to a port from a host, through its `sshd`. That counts as no session. */
export async function dialFrom(
  { socket, host, master }: Connection,
  ip: string,
  port: number,
  timeoutMs: number,
): Promise<Duplex> {
  const child = spawn("ssh", controlArguments(socket, ["-v", "-W", `${ip}:${port}`]), { detached: true });
  const { stderr } = child;
  const stream = streamOf(child);
  let said = "";
  const isConnected = new Promise<boolean>((resolve) => {
    stderr.on("data", (chunk: Buffer) => {
      said += chunk.toString();
      if (said.includes(CONNECTED)) resolve(true);
    });
    stderr.on("close", () => resolve(false));
    child.on("error", () => resolve(false));
  });
  const outcome = await race(isConnected, timeoutMs);
  if (outcome === true) return stream;
  stream.destroy();
  // The shared connection has logged the reason by now, but that may not have been read.
  await sleep(0);
  const reason = [...master.complaint.matchAll(/open failed: (.+?)(?= channel \d+:|$)/g)].at(-1)?.[1];
  const why =
    outcome === TIMED_OUT ? "timed out" : (said.includes("refused by peer") && reason) || "no connection";
  throw new HarnessError(`connect to ${ip}:${port} from ${host.label}: ${why}`);
}
