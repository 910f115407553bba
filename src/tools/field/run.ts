// `field run`: stands in for the program, with a coordinator beside it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { shellStatus } from "../../base/exit-status.js";
import { printable } from "../../base/printable.js";
import { standIn } from "../inject/stand-in.js";
import { askCoordinator, serveControl } from "./control.js";
import { Coordinator } from "./coordinator.js";
import { FindingsFile } from "./findings-file.js";
import { loadStrategy } from "./search/strategy-file.js";
import type { Settings } from "./settings.js";
import { createGate, Gate } from "./snapshots/gate.js";
import { prepareSnapshots } from "./snapshots/setup.js";
import { reservations, type Status, saveStatus, summarize } from "./status.js";

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface FieldRun {
  readonly out: string;
  readonly settings: Settings;
  readonly snapshots?: Status["snapshots"];
  readonly isStopped: boolean;
  isOhDarn(line: string): boolean;
}

function say(text: string): void {
  process.stderr.write(`fuzzy-monkey field: ${printable(text)}\n`);
}

/** Only its owner can enter it, and it goes when this process does, even by `kill -9`. */
function privateFolder(): { readonly folder: string; remove(): Promise<unknown> } {
  const folder = mkdtempSync(join(tmpdir(), "monkey-field-"));
  const sweeper = spawn("/bin/sh", ["-c", 'read -r _; rm -rf -- "$0"', folder], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const gone = once(sweeper, "close");
  const remove = (): Promise<unknown> => {
    sweeper.stdin.on("error", () => {}).end();
    return gone;
  };
  return { folder, remove };
}

async function openFolder(out: string): Promise<FindingsFile> {
  if (await askCoordinator(out, { action: "status" }))
    throw new UsageError(`--out ${out}: another program is being validated into that folder.`);
  try {
    mkdirSync(out, { recursive: true });
    return new FindingsFile(out);
  } catch (error) {
    throw new UsageError(`cannot write to ${out}: ${messageOf(error)}`);
  }
}

/** Resolves with the program's exit status. */
export async function runInField(command: readonly string[], run: FieldRun): Promise<number> {
  const { out, settings, isOhDarn } = run;
  const strategy = await loadStrategy(settings.strategy);
  const findings = await openFolder(out);
  const { folder, remove } = privateFolder();
  const undo: (() => unknown)[] = [remove];
  try {
    const { way, snapshots, env } = await prepareSnapshots(folder, run.snapshots, say);
    createGate(folder);
    const gate = new Gate(folder);
    undo.push(way.close, () => gate.close());
    const save = (control?: string): void => {
      try {
        saveStatus(out, { ...coordinator.status, control });
      } catch (error) {
        say(`cannot save the status: ${messageOf(error)}`);
      }
    };
    const parts = { gate, way, snapshots, findings, isOhDarn, say, onChange: () => save(folder) };
    const coordinator = new Coordinator(parts, settings, strategy);
    if (run.isStopped) await coordinator.stop();
    undo.push(await serveControl(folder, coordinator));
    save(folder);
    // The program does not outlive this process, so a slip in a user's strategy must not end it.
    process.setUncaughtExceptionCaptureCallback((error) => say(`the strategy failed: ${messageOf(error)}`));
    undo.push(() => process.setUncaughtExceptionCaptureCallback(null));
    const working = coordinator.work();
    const { code, signal } = await standIn(command, { env, stdio: "inherit" })
      .then(({ ended }) => ended)
      .finally(async () => {
        const giveUp = (): void => void coordinator.stop();
        for (const name of INTERRUPTS) process.on(name, giveUp);
        coordinator.finish();
        await working;
        for (const name of INTERRUPTS) process.off(name, giveUp);
        save();
      });
    const { status } = coordinator;
    say(`${summarize(status)}${status.findings.length > 0 ? ` in ${findings.path}` : ""}`);
    for (const line of reservations(status)) say(line);
    return shellStatus(code, signal);
  } finally {
    for (const step of undo.reverse()) await step();
  }
}
