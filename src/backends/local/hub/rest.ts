import { sleep } from "../../../base/deadline.js";
import type { ProcessTree } from "./process-tree.js";

const [FIRST_GAP_MS, LAST_GAP_MS] = [2, 20];

/** A thread that waits for a processor or for a disk has work to do, so a loaded machine cannot fool this. */
function isResting(tree: ProcessTree): boolean {
  return tree.threadStates().every((state) => state !== "R" && state !== "D");
}

/** Waits, for at most so long, until all threads of these processes are asleep. */
export async function awaitRest(tree: ProcessTree, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  for (let gapMs = FIRST_GAP_MS; performance.now() < deadline; gapMs = Math.min(2 * gapMs, LAST_GAP_MS)) {
    // Work may pass from a thread that is yet to be looked at to one that has been, so it takes two looks.
    if (isResting(tree) && isResting(tree)) return;
    await sleep(gapMs);
  }
}
