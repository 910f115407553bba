import { abortConnections } from "../backends/linux/resets.js";
import { defineFault } from "./fault-type.js";

export const reset = defineFault({
  kinds: { reset: { requires: "resets" } },
  actions: { reset: ["a connection reset"] },
  onNode: (node, { cluster, strike }) => ({
    /** Aborts its TCP connections with other nodes, and resolves with their number. */
    resetConnections(): Promise<number> {
      strike({ kind: "reset", action: "reset", nodes: [node] });
      return abortConnections(
        node.machine,
        cluster.nodes.flatMap((other) => (other === node ? [] : other.machine.ip)),
      );
    },
  }),
});
