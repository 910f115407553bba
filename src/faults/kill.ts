import type { Fault } from "../cluster/active-faults.js";
import { defineFault } from "./fault-type.js";

export const kill = defineFault({
  kinds: { kill: {} },
  actions: { kill: ["a kill", "a sudden death"] },
  onNode: (node) => ({
    /** Ends it with SIGKILL, which closes its sockets. */
    kill: (): Promise<Fault> => node.kill(),
  }),
});
