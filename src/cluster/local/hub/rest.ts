import { sleep } from "../../../deadline.js";
import { threadStates } from "./proc.js";

const LOOK_GAP_MS = 2;

/** A thread that waits for a processor or for a disk has work to do, so a loaded machine cannot fool this. */
function isResting(pids: readonly number[]): boolean {
  return pids.every((pid) => threadStates(pid).every((state) => state !== "R" && state !== "D"));
}

/** Waits, for at most so long, until all threads of these processes are asleep. */
export async function awaitRest(members: () => readonly number[], timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (performance.now() < deadline) {
    // Work may pass from a thread that is yet to be looked at to one that has been, so it takes two looks.
    if (isResting(members()) && isResting(members())) return;
    await sleep(LOOK_GAP_MS);
  }
}
