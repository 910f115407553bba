// The temporary folder of a local cluster. It says whose it is, so that what is left of a dead run can be found.

import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { poll } from "../../base/deadline.js";
import { codeOf } from "../../base/errors.js";
import { signalIfAlive } from "../../base/proc.js";
import { identify, livenessOf, pidOf } from "../../base/process-identity.js";
import type { Leftover } from "../backend-type.js";
import { HARNESS_LIMIT_MS } from "../harness-limits.js";

const NAME = /^fuzzy-(monkey-[\da-f]{8})-\d+$/;
// Each is followed by an identity, and is the name of an empty file, which a full disk still takes.
const [OWNER, GROUP] = [".owner-", ".group-"];

export function newHome(runId: string): string {
  return join(tmpdir(), `fuzzy-${runId}-${randomBytes(4).readUInt32BE()}`);
}

export function makeHome(home: string, owner: string): void {
  mkdirSync(home, { mode: 0o700 });
  writeFileSync(join(home, OWNER + owner), "");
}

/** Notes a process that leads a group of the cluster's. Returns the means to strike it out. */
export function noteGroup(home: string, pid: number): () => void {
  const file = join(home, GROUP + identify(pid));
  writeFileSync(file, "");
  return () => rmSync(file, { force: true });
}

function noted(home: string, prefix: string): string[] {
  try {
    return readdirSync(home).flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}

/** Does what the hub would have done on leaving: ends the cluster's processes and removes its folder. */
export async function clearHome(home: string): Promise<void> {
  await poll(() => {
    const alive = noted(home, GROUP).filter((identity) => livenessOf(identity) === "alive");
    for (const identity of alive) signalIfAlive(-pidOf(identity), "SIGKILL");
    return alive.length === 0;
  }, HARNESS_LIMIT_MS);
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}

/** This user's local clusters, of live runs and of dead ones. */
export function localClusters(): Leftover[] {
  const homes = readdirSync(tmpdir()).flatMap((name) => (NAME.test(name) ? join(tmpdir(), name) : []));
  return homes.flatMap((home) => {
    const stats = lstatSync(home, { throwIfNoEntry: false });
    const [owner] = stats?.isDirectory() && stats.uid === process.getuid?.() ? noted(home, OWNER) : [];
    const runId = NAME.exec(basename(home))?.[1] ?? "";
    return owner ? { runId, owner, what: `the local cluster in ${home}`, remove: () => clearHome(home) } : [];
  });
}
