import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";

const BEATS_UNTIL_TIDY = 16;

let pending: NodeJS.Timeout | undefined;

/** Part of the planted `late-churn`: work that a frozen spell leaves, put off until well after the node looks settled. */
export function tidyLater(): void {
  if (!planted("late-churn")) return;
  clearTimeout(pending);
  pending = setTimeout(() => {
    pending = undefined;
    console.log(`rebuilt the member table with ${config.peers.length} peers`);
  }, BEATS_UNTIL_TIDY * config.beatMs);
}

export function needTidyTable(what: string): void {
  if (pending) console.error(`ERROR: ${what} while the member table is stale`);
}
