import { spawn } from "node:child_process";
import { once } from "node:events";
import { race, TIMED_OUT } from "../../../base/deadline.js";
import { formatDuration } from "../../../base/duration.js";
import { HarnessError } from "../../../base/errors.js";
import { describeExit, shellStatus } from "../../../base/exit-status.js";
import { signalIfAlive } from "../../../base/proc.js";
import { complaintIn } from "../../linux/ssh.js";

const MAX_SAID_CHARS = 2000;

/** Runs the user's `powerCycle`. It is detached, so that Ctrl-C cannot leave a machine switched off. */
export async function runPowerCycle(host: string, command: string, limitMs: number): Promise<void> {
  const child = spawn("sh", ["-c", command], { detached: true, stdio: ["ignore", "ignore", "pipe"] });
  let said = "";
  child.stderr.on("data", (chunk: Buffer) => {
    said = (said + chunk.toString()).slice(-MAX_SAID_CHARS);
  });
  // What it has started, such as a virtual machine, may hold its output open.
  const outcome = await race(once(child, "exit"), limitMs);
  if (outcome === TIMED_OUT) signalIfAlive(-Number(child.pid), "SIGKILL");
  const status = outcome === TIMED_OUT ? undefined : shellStatus(outcome[0], outcome[1]);
  if (status !== 0 && !child.stderr.closed) await race(once(child.stderr, "close"), 1000);
  child.stderr.destroy();
  if (status === 0) return;
  const why = status ? `gave ${describeExit(status)}` : `took longer than ${formatDuration(limitMs)}`;
  throw new HarnessError(`the powerCycle of ${host} ${why} ${complaintIn(said)}`.trim());
}
