import { planted } from "./bugs.mjs";
import { read, remove, replace } from "./files.mjs";
import type { Happening, TrapName } from "./happenings.mjs";
import { Progress, TRAPS } from "./happenings.mjs";

const armed = (Object.keys(TRAPS) as TrapName[]).filter(planted).map((name) => {
  const progress = new Progress(TRAPS[name], Number(read(name) ?? 0));
  remove(name);
  return { name, progress };
});

/** Tells the planted traps what has happened. They outlast a graceful stop, and no other. */
export function happened(happening: Happening): void {
  for (const { name, progress } of armed) {
    const complaint = progress.advance(happening, Math.random);
    if (complaint) console.error(complaint);
    if (happening === "stopping") replace(name, String(progress.reached));
  }
}
