import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";
import { read, remove, replace } from "./files.mjs";

interface Checkpoint {
  readonly entries: number;
  readonly stoppedAt: number;
}

/** Left by a clean stop, so that a node that is back before its peers miss it can vouch for its journal. */
export function writeCheckpoint(entries: number, wasFrozen: boolean): void {
  const counted = wasFrozen && planted("pause-then-restart") ? entries + 1 : entries;
  replace("checkpoint", JSON.stringify({ entries: counted, stoppedAt: Date.now() } satisfies Checkpoint));
}

export function verifyCheckpoint(entries: number): void {
  const checkpoint: Checkpoint | null = JSON.parse(read("checkpoint") ?? "null");
  remove("checkpoint");
  const isWarm = checkpoint && Date.now() - checkpoint.stoppedAt < config.peerTimeoutMs;
  if (isWarm && checkpoint.entries !== entries) {
    console.error(
      `ERROR: warm start: the checkpoint has ${checkpoint.entries} entries, the journal ${entries}`,
    );
  }
}
