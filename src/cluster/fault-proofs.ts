import type { Backend } from "../backends/backend.js";
import type { ActiveFault } from "./active-faults.js";

/** Shows, by the packets that were dropped or delayed, whether each fault between nodes did anything. */
export class FaultProofs {
  /** Whether any has, so that the nodes are known to talk over the network. */
  hasAnyStruck = false;
  private readonly countsBefore = new WeakMap<ActiveFault, number>();

  constructor(private readonly backend: Pick<Backend, "countStruck">) {}

  /** To be called before the fault is in force. */
  async begin(fault: ActiveFault): Promise<void> {
    if (fault.effects?.cuts || fault.effects?.impairs) this.countsBefore.set(fault, await this.count(fault));
  }

  /** Why a fault that is still in force has had no effect, or nothing if it has had one. */
  async whyIneffective(fault: ActiveFault): Promise<string | undefined> {
    const before = this.countsBefore.get(fault);
    if (before === undefined) return undefined;
    const hasStruck = (await this.count(fault)) > before;
    this.hasAnyStruck ||= hasStruck;
    const what = fault.effects?.cuts ? "dropped" : "dropped or delayed";
    return hasStruck
      ? undefined
      : `the ${fault.kind} fault ${what} no packet: the nodes sent none over those links`;
  }

  private count({ effects }: ActiveFault): Promise<number> {
    return this.backend.countStruck(effects?.cuts ? "cuts" : "impairments");
  }
}
