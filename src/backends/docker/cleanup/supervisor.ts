// A program of its own, which outlives the controller just long enough to remove what the run made.
// The end of its standard input is the controller's death. A controller that cleans up kills it first.
import { once } from "node:events";
import { poll, sleep } from "../../../base/deadline.js";
import type { EngineAddress } from "../reach/address.js";

const GIVE_UP_MS = 60_000;
/** Time for the engine to finish creating what the controller had asked for just before it died. */
const AFTERMATH_MS = 1000;
const [runId = "", addresses = "[]"] = process.argv.slice(2);

await once(process.stdin.resume(), "close");
const [{ Engine }, { removeRun }] = await Promise.all([
  import("../engine/engine.js"),
  import("./removal.js"),
]);
const engines = (JSON.parse(addresses) as EngineAddress[]).map((address) => Engine.at(address));

async function nothingIsLeft(): Promise<boolean> {
  const found = await removeRun(engines, runId).catch(() => undefined);
  for (const engine of engines) engine.hangUp();
  if (found !== 0) await sleep(AFTERMATH_MS);
  return found === 0;
}

await sleep(AFTERMATH_MS);
await poll(nothingIsLeft, GIVE_UP_MS);
