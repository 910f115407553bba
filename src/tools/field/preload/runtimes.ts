import fs from "node:fs";
import { DIVERGE } from "../../capture/orders.js";
import type { FieldOrders, Runtime } from "../orders.js";
import { Copy } from "./copy.js";
import { Forking } from "./forking.js";
import { Marking } from "./marking.js";

// Taken now, before the capture replaces them.
const { writeSync } = fs;
const { abort } = process;

/** Counts the calls as the live process did, and at the marked one lets go of the capture. */
function playingBack(wanted: number): Runtime {
  let calls = 0;
  let copy: Copy | undefined;
  process.dlopen = () => {
    writeSync(1, "trouble a playback cannot confine a native addon\n");
    return abort();
  };
  return {
    desireSnapshot(name, view) {
      copy?.desireSnapshot(name);
      if (++calls !== wanted) return;
      const diverge = Reflect.get(globalThis, DIVERGE) as () => () => boolean;
      copy = new Copy({ input: 0, output: 1, isWorking: diverge() }, name, view);
    },
    isValidationRun: () => copy !== undefined,
    choose: (choices, name) => copy?.choose(choices, name) ?? 0,
  };
}

export function runtimeFor(orders: FieldOrders): Runtime {
  if (orders.mode === "playback") return playingBack(orders.calls);
  return orders.mode === "fork" ? new Forking(orders.folder, orders.addon) : new Marking(orders.folder);
}
