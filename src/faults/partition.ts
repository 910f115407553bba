import { z } from "zod";
import { sleep } from "../base/deadline.js";
import { argument } from "../base/schema/source.js";
import type { Fault } from "../cluster/active-faults.js";
import type { NodeStatus } from "../cluster/cluster-view.js";
import type { Effects } from "../cluster/conditions.js";
import type { Node } from "../cluster/node.js";
import { defineFault, type Injector } from "./fault-type.js";

const LEAST_SPELL_MS = 20;
const CUT = { kind: "partition", silences: true, cutsOff: true, packets: "cuts" } as const;

const nodeList = z.array(z.custom<NodeStatus>());

function namesOf(nodes: readonly Node[]): string[] {
  return nodes.map(({ name }) => name);
}

function separates(groups: readonly (readonly string[])[]): NonNullable<Effects["cuts"]> {
  const sets = groups.map((group) => new Set(group));
  return (a, b) => sets.some((group) => group.has(a) !== group.has(b));
}

function isolate(
  { hold }: Injector<"partition", "isolate">,
  sides: readonly (readonly Node[])[],
): Promise<Fault> {
  const groups = sides.map(namesOf);
  const effects = { cuts: separates(groups) };
  return hold({
    ...CUT,
    action: "isolate",
    nodes: sides.flat(),
    groups,
    effects,
    detail: groups.join(" | "),
  });
}

export const partition = defineFault({
  kinds: { partition: { requires: "cuts" } },
  actions: {
    isolate: ["a partition", "a network fault"],
    sever: ["a cut link", "a network fault"],
    flap: ["a flapping link", "a network fault"],
  },
  onNode: (node, injector) => ({
    /** Cuts it off from all other nodes, at most until the test ends. */
    isolate: (): Promise<Fault> => isolate(injector, [[node]]),
  }),
  onNetwork(injector) {
    const { cluster, hold, drawDelayMs } = injector;
    const members = (group: readonly NodeStatus[]): Node[] => group.map((one) => cluster.memberFor(one));
    return {
      /** Cuts each group off from the other groups and from all other nodes. */
      partition: (...groups: readonly (readonly NodeStatus[])[]): Promise<Fault> =>
        isolate(injector, argument("partition", groups, z.array(nodeList)).map(members)),

      /** Cuts the link between the two nodes of each pair, and no others. */
      sever(pairs: readonly (readonly [NodeStatus, NodeStatus])[]): Promise<Fault> {
        const ends = pairs.map(([a, b]) => members([a, b]));
        const links = ends.map(namesOf);
        const keys = new Set(links.flatMap(([a, b]) => [`${a} ${b}`, `${b} ${a}`]));
        return hold({
          ...{ ...CUT, action: "sever", nodes: [...new Set(ends.flat())] },
          detail: links.map((link) => link.join("-")).join(" "),
          effects: { cuts: (a, b) => keys.has(`${a} ${b}`) },
          isTurbulent: true,
        });
      },

      /** Cuts a group off and reconnects it, over and over, for drawn spells of up to the system's `hold`. */
      async flap(group: readonly NodeStatus[]): Promise<Fault> {
        const nodes = members(argument("flap", group, nodeList));
        const cuts = separates([namesOf(nodes)]);
        let isCut = true;
        const effects: Effects = { cuts: (a, b) => isCut && cuts(a, b) };
        const fault = await hold({ ...CUT, action: "flap", nodes, effects, isTurbulent: true });
        const toggle = async (): Promise<void> => {
          for (;;) {
            await sleep(drawDelayMs("spell", LEAST_SPELL_MS), cluster.closing);
            if (!cluster.faults.active.some((active) => active === fault)) return;
            isCut = !isCut;
            await cluster.faults.apply();
          }
        };
        toggle().catch((error: unknown) => cluster.closing.aborted || cluster.emit("trouble", error));
        return fault;
      },
    };
  },
});
