import type { Fault } from "../cluster/active-faults.js";
import { defineFault } from "./fault-type.js";

export const stop = defineFault({
  kinds: { stop: {} },
  actions: { stop: ["a stop"] },
  onNode: (node, { stopLimitMs }) => ({
    /** Stops it gracefully, with SIGTERM. */
    stop: (): Promise<Fault> => node.stop(stopLimitMs()),
  }),
});
