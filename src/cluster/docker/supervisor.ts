// A program of its own, which outlives the controller just long enough to remove what the run made.
// The end of its standard input is the controller's death. A controller that cleans up kills it first.
import { once } from "node:events";
import { poll, sleep } from "../../deadline.js";

const GIVE_UP_MS = 60_000;
/** Time for the engine to finish creating what the controller had asked for just before it died. */
const AFTERMATH_MS = 1000;

await once(process.stdin.resume(), "close");
const { connectEngine, removeRun } = await import("./engine.js");

async function nothingIsLeft(): Promise<boolean> {
  const found = await connectEngine()
    .then((docker) => removeRun(docker, process.argv[2] ?? ""))
    .catch(() => undefined);
  if (found !== 0) await sleep(AFTERMATH_MS);
  return found === 0;
}

await sleep(AFTERMATH_MS);
await poll(nothingIsLeft, GIVE_UP_MS);
