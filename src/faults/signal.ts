import { constants } from "node:os";
import { HarnessError } from "../base/errors.js";
import { argument } from "../base/schema/source.js";
import { oneOf, words } from "../base/schema/values.js";
import type { Fault } from "../cluster/active-faults.js";
import { setting } from "../cluster/conditions.js";
import { findDaemon, mustExec, programsOf } from "../cluster/processes.js";
import { defineFault } from "./fault-type.js";
import { CPU_SHARE } from "./slow.js";

const signalName = oneOf("a signal", Object.keys(constants.signals));

export const signal = defineFault({
  kinds: { signal: { requires: "processes" } },
  actions: { signal: ["a signal"] },
  onNode: (node, { requireKind, strike, hold }) => ({
    /** Signals all its programs, or one daemon. Only a SIGSTOP can be undone, and is when the test ends. */
    async signal(signal: NodeJS.Signals, daemon?: string): Promise<Fault> {
      argument("signal", signal, signalName);
      argument("daemon", daemon, words.optional());
      requireKind("signal");
      const targets = daemon === undefined ? await programsOf(node) : await findDaemon(node, daemon);
      if (targets.length === 0)
        throw new HarnessError(`cannot signal ${daemon ?? "a program"} on ${node.name}: none runs`);
      const { life } = node;
      const send = async (name: string): Promise<void> => {
        const command = `kill -s ${name.slice("SIG".length)} ${targets.map(({ pid }) => pid).join(" ")}; :`;
        // A signal that ends the life takes the shell that sent it along.
        await mustExec(node, "send a signal", command).catch((error: unknown) => {
          if (node.life === life && node.state === "up" && !node.leaving) throw error;
        });
      };
      const detail = [signal, daemon].filter(Boolean).join(" ");
      const sent = { kind: "signal", action: "signal", nodes: [node], detail } as const;
      if (signal !== "SIGSTOP") {
        strike(sent);
        await send(signal);
        return { kind: "signal", undo: async () => {} };
      }
      return hold({
        ...sent,
        effects: setting(node.name, CPU_SHARE, "suspended"),
        isTurbulent: true,
        inject: () => send(signal),
        async lift() {
          if (node.life !== life || node.state === "down") return;
          await node.resume();
          await send("SIGCONT");
        },
      });
    },
  }),
});
