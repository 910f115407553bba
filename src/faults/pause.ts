import type { Fault } from "../cluster/active-faults.js";
import { defineFault } from "./fault-type.js";

export const pause = defineFault({
  kinds: { pause: {} },
  actions: { pause: ["a pause"] },
  onNode: (node) => ({
    /** Freezes its processes, at most until the test ends. */
    pause: (): Promise<Fault> => node.pause(),
  }),
});
