// Snapshots by playback. Each copy plays the live process's capture up to the call, and goes on from there.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { HarnessError } from "../../../base/errors.js";
import { shellStatus } from "../../../base/exit-status.js";
import { CAPTURE_PRELOAD } from "../../capture/launch.js";
import type { Outcome, PlaybackOrders } from "../../capture/orders.js";
import { programOf } from "../../capture/program.js";
import { CaptureReader } from "../../capture/reader.js";
import { readStart } from "../../capture/survey.js";
import { preloading } from "../../inject/preload.js";
import { FIELD_PRELOAD } from "../bundles.js";
import { Lines } from "../lines.js";
import type { FieldOrders } from "../orders.js";
import { confined } from "./sandbox.js";
import type { CopyLimits, CopyProcess, Taken, Way } from "./snapshot.js";

/** What Node reserves beyond what it uses. */
const SPARE_BYTES = 1e9;
const PLAYBACK: PlaybackOrders = {
  mode: "playback",
  fds: { capture: 3, outcome: 4 },
  isQuiet: true,
  mayDiverge: true,
};

export const captureIn = (folder: string): string => join(folder, "life.capture");

/** Why a playback did not get as far as its snapshot. */
function complaintIn(file: string): string | undefined {
  const outcome: Outcome | undefined = JSON.parse(readFileSync(file, "utf8") || "null") ?? undefined;
  if (outcome?.kind === "gap") return `a playback cannot get past ${outcome.what}`;
  if (outcome?.kind === "mismatch") return `the playback strayed from the capture at ${outcome.expected}`;
  return outcome?.kind === "damage" ? `the capture is damaged: ${outcome.what}` : undefined;
}

async function play(
  folder: string,
  taken: Taken,
  limits: CopyLimits,
  signal: AbortSignal,
): Promise<CopyProcess> {
  const [file, outcome] = [captureIn(folder), join(folder, "outcome")];
  const fds = [openSync(file, "r"), openSync(outcome, "w")] as const;
  try {
    const start = readStart(new CaptureReader(fds[0]));
    const { command, cwd, env } = programOf(file, start, { node: start.execPath });
    const orders: FieldOrders = { mode: "playback", calls: taken.calls ?? 0 };
    const memoryBytes = (taken.bytes ?? 0) + limits.memoryBytes + SPARE_BYTES;
    const [program = "", ...args] = confined(command, { ...limits, memoryBytes });
    const child = spawn(program, args, {
      cwd,
      env: preloading(preloading(env, CAPTURE_PRELOAD, PLAYBACK), FIELD_PRELOAD, orders),
      stdio: ["pipe", "pipe", "ignore", ...fds],
      detached: true,
    });
    const ended = once(child, "exit").then(([code, name]) => ({
      status: shellStatus(code, name),
      complaint: complaintIn(outcome),
    }));
    ended.catch(() => {});
    const send = (name: NodeJS.Signals): void => {
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, name);
    };
    const output = new Lines(child.stdout as Readable);
    const greeting = await output.next(signal).catch(() => undefined);
    const [, pid] = /^copy (\d+)$/.exec(greeting ?? "") ?? [];
    if (pid)
      return {
        pid: Number(pid),
        isRebuilt: true,
        input: (child.stdin as Writable).on("error", () => {}),
        output,
        ended,
        signal: send,
      };
    send("SIGKILL");
    await ended;
    signal.throwIfAborted();
    throw new HarnessError("a playback could not be confined");
  } finally {
    for (const fd of fds) closeSync(fd);
  }
}

export function playedSnapshots(folder: string): Way {
  return {
    open: async (taken) => ({
      copy: (limits, signal) => play(folder, taken, limits, signal),
      close: async () => {},
    }),
    close: async () => {},
  };
}
