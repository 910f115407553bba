import type { Faults } from "../../cluster/active-faults.js";
import type { Node } from "../../cluster/node.js";
import type { StateEvent } from "../../journal/events.js";
import type { ObservedCluster } from "./observed-cluster.js";

function conditionOf({ name, state }: Node, faults: Faults): StateEvent["state"] {
  if (state !== "up") return state;
  const held = faults.on(name).filter(({ isHeld, kind }) => isHeld && kind !== "pause");
  return held.some(({ cutsOff }) => cutsOff) ? "cut off" : held.length > 0 ? "impaired" : "up";
}

/** Says how each node stands whenever that changes. Returns the means to say that the cluster is gone. */
export function traceStates(
  { cluster, seen }: ObservedCluster,
  emit: (event: StateEvent) => void,
): () => void {
  const told = new Map<string, StateEvent>();
  const tell = (nodes: readonly Node[]): void => {
    const present = new Set(nodes.map(({ name }) => name));
    for (const node of told.keys())
      if (!present.has(node) && told.delete(node)) emit({ type: "state", node, state: "gone" });
    for (const member of nodes) {
      const [node, state] = [member.name, conditionOf(member, cluster.faults)];
      const leads = (seen.electionOf(member)?.leader === node && state !== "down") || undefined;
      if (told.get(node)?.state === state && told.get(node)?.leads === leads) continue;
      const event: StateEvent = { type: "state", node, state, leads };
      told.set(node, event);
      emit(event);
    }
  };
  const look = (): void => tell(cluster.closing.aborted ? [] : cluster.nodes);
  cluster.on("change", look).on("membership", look);
  for (const election of seen.elections) election.on("change", look);
  return () => tell([]);
}
