// A folder on the controller's machine for each host that is held. It has the shared connection's socket,
// and lets `clean` find the host again.

import { lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { Leftover } from "../backend-type.js";
import { visit } from "../linux/ssh.js";
import { releaseScript } from "./claim.js";
import { parseHost } from "./site.js";

const PREFIX = "fuzzy-ssh-";
const FILE = "host.json";
/** A socket's path can have 104 bytes, of which the folder's name and `ssh` take the rest. */
const MAX_TMPDIR_BYTES = 60;

const recordSchema = z.object({
  format: z.literal(1),
  runId: z.string(),
  owner: z.string(),
  claim: z.int(),
  host: z.string(),
  config: z.string().optional(),
  withSudo: z.boolean(),
});

export type HostRecord = z.output<typeof recordSchema>;

function recordsFolder(): string {
  return Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? "/tmp" : tmpdir();
}

export function writeRecord(record: HostRecord): string {
  const folder = mkdtempSync(join(recordsFolder(), PREFIX));
  writeFileSync(join(folder, FILE), JSON.stringify(record));
  return folder;
}

export function removeRecord(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}

/** Undoes what the record's run did to the host, over a new connection. */
export async function release(folder: string, { host, config, claim, withSudo }: HostRecord): Promise<void> {
  const entry = parseHost(host);
  if (entry) await visit({ ...entry, config }, `could not restore ${host}`, releaseScript(claim), withSudo);
  removeRecord(folder);
}

function readRecord(folder: string): HostRecord | undefined {
  try {
    const stats = lstatSync(folder);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.()) return undefined;
    return recordSchema.parse(JSON.parse(readFileSync(join(folder, FILE), "utf8")));
  } catch {
    return undefined;
  }
}

/** The hosts that this user's runs hold, live ones and dead. */
export function heldHosts(): Leftover[] {
  return readdirSync(recordsFolder()).flatMap((name) => {
    const folder = join(recordsFolder(), name);
    const record = name.startsWith(PREFIX) && readRecord(folder);
    if (!record) return [];
    const { runId, owner, host } = record;
    return { runId, owner, what: `the run's hold on ${host}`, remove: () => release(folder, record) };
  });
}
