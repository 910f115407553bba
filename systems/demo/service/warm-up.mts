import { planted } from "./bugs.mjs";

const WORK_MS = 100;
const ALLOWED_MS = 600;

/** Part of the planted `slow-only`: a fixed amount of work, under a limit that takes a fast machine for granted. */
export function warmUp(): void {
  if (!planted("slow-only")) return;
  const [startedAt, before] = [performance.now(), process.cpuUsage()];
  for (let usedMs = 0; usedMs < WORK_MS; ) {
    const { user, system } = process.cpuUsage(before);
    usedMs = (user + system) / 1000;
  }
  const tookMs = Math.round(performance.now() - startedAt);
  if (tookMs > ALLOWED_MS)
    console.error(`ERROR: the index was released after ${ALLOWED_MS} ms, but warmed up for ${tookMs} ms`);
}
