import type { Backend } from "../backends/backend.js";
import type { ActiveFault } from "./active-faults.js";

/** Shows, by the packets that were dropped or delayed, whether each fault between nodes did anything. */
export class PacketProofs {
  /** Whether any has, so that the nodes are known to talk over the network. */
  hasAnyStruck = false;
  private readonly countsBefore = new WeakMap<ActiveFault, number>();

  constructor(private readonly backend: Pick<Backend, "countStruck">) {}

  /** To be called before the fault is in force. */
  async begin(fault: ActiveFault): Promise<void> {
    if (fault.packets) this.countsBefore.set(fault, await this.backend.countStruck(fault.packets));
  }

  /** Why a fault that is still in force has had no effect, or nothing if it has had one. */
  async whyIneffective(fault: ActiveFault): Promise<string | undefined> {
    const before = this.countsBefore.get(fault);
    if (before === undefined || !fault.packets) return undefined;
    const hasStruck = (await this.backend.countStruck(fault.packets)) > before;
    this.hasAnyStruck ||= hasStruck;
    const what = fault.packets === "cuts" ? "dropped" : "dropped or delayed";
    return hasStruck
      ? undefined
      : `the ${fault.kind} fault ${what} no packet: the nodes sent none over those links`;
  }
}
