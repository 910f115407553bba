import { z } from "zod";
import { argument } from "../base/schema/source.js";
import type { Fault } from "../cluster/active-faults.js";
import { type Condition, type Effects, setting } from "../cluster/conditions.js";
import { defineFault } from "./fault-type.js";

const cpuShare = z.number().min(0.03, "must be at least 0.03.").max(1, "must be at most 1.");

/** A node may be slowed by stopping and continuing it, so that is `suspended` while a process is to stay stopped. */
export const CPU_SHARE: Condition<number | "suspended"> = {
  name: "cpu",
  normal: 1,
  combine: (shares) => (shares.includes("suspended") ? 1 : Math.min(...shares.map(Number))),
  apply: (machine, share) => machine.limitCpu(Number(share)),
};

/** The effects that hold nodes to these shares of a processor. */
export function speedEffects(speeds: Readonly<Record<string, number>>): Effects[] {
  return Object.entries(speeds).flatMap(([node, share]) =>
    share < 1 ? setting(node, CPU_SHARE, share) : [],
  );
}

export const slow = defineFault({
  kinds: { slow: { requires: "cpuLimit" } },
  actions: { slow: ["a slowdown"] },
  onNode: (node, { hold }) => ({
    /** Leaves it this share of a processor, from 0.03 to 1, at most until the test ends. */
    slow(share: number): Promise<Fault> {
      const effects = setting(node.name, CPU_SHARE, argument("slow", share, cpuShare));
      return hold({
        kind: "slow",
        action: "slow",
        nodes: [node],
        effects,
        detail: `${Math.round(share * 100)}%`,
      });
    },
  }),
});
