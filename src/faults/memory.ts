import { HarnessError } from "../base/errors.js";
import { argument } from "../base/schema/source.js";
import { size } from "../base/schema/values.js";
import type { Size } from "../base/size.js";
import type { Fault } from "../cluster/active-faults.js";
import { type Condition, setting } from "../cluster/conditions.js";
import { defineFault } from "./fault-type.js";

const HEADROOM: Condition<number | undefined> = {
  name: "memory",
  normal: undefined,
  combine: (values) => Math.min(...values.map(Number)),
  apply: (machine, bytes) => machine.limitMemory(bytes),
};

export const memory = defineFault({
  kinds: { memory: { requires: "memoryLimit" } },
  actions: { squeeze: ["memory pressure"] },
  onNode: (node, { hold }) => ({
    /** Lets it have only so much memory more than it has now, at most until the test ends. */
    limitMemory(headroom: Size): Promise<Fault> {
      const bytes = argument("limitMemory", headroom, size);
      if (node.state === "down")
        throw new HarnessError(`cannot limit the memory of ${node.name}: it is down`);
      return hold({
        ...{ kind: "memory", action: "squeeze", nodes: [node], detail: `${bytes} bytes` },
        effects: setting(node.name, HEADROOM, bytes),
        isTurbulent: true,
        killsCommands: true,
      });
    },
  }),
});
