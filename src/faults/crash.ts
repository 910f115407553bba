import type { Fault } from "../cluster/active-faults.js";
import { defineFault } from "./fault-type.js";

export const crash = defineFault({
  kinds: { crash: {} },
  actions: { crash: ["a crash", "a sudden death"], fence: ["fencing", "a sudden death"] },
  onNode: (node) => ({
    /** Cuts its power: it dies and its peers hear nothing. */
    crash: (): Promise<Fault> => node.crash(),
  }),
});
