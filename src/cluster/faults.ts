import { allFinished } from "../deadline.js";
import { Turns } from "../pending.js";
import type { FaultKind, Machine } from "./backend.js";

/** A fault that is in force. */
export interface Fault {
  readonly kind: FaultKind;
  /** Ends the fault: starts, resumes or reconnects. It does nothing if the fault is already over. */
  undo(): Promise<void>;
}

export interface ActiveFault extends Fault {
  readonly nodes: readonly string[];
  /** Whether `nodes` are cut off from all other nodes. */
  readonly cutsOff: boolean;
}

function sideAmong(cuts: readonly ActiveFault[], node: string): string {
  return cuts.flatMap((fault, at) => (fault.nodes.includes(node) ? at : [])).join();
}

/** The one registry of faults in force. The cuts on every machine follow from it. */
export class Faults {
  private readonly entries = new Set<ActiveFault>();
  private readonly recent = new Set<FaultKind>();
  private readonly applied = new WeakMap<Machine, string>();
  private readonly turns = new Turns();

  constructor(private readonly machines: () => readonly { name: string; machine: Machine }[]) {}

  get active(): readonly ActiveFault[] {
    return [...this.entries];
  }

  /** Whether a fault of this kind is in force, or the cluster is still recovering from one. */
  involves(kind: FaultKind): boolean {
    return this.recent.has(kind);
  }

  /** The cluster has recovered from every fault that is over. */
  recovered(): void {
    this.recent.clear();
    for (const { kind } of this.entries) this.recent.add(kind);
  }

  /** Nodes on the same side reach each other once they run. The side that no partition cuts off is "". */
  sideOf(node: string): string {
    return sideAmong(
      this.active.filter(({ kind }) => kind === "partition"),
      node,
    );
  }

  /** Puts a fault in force, with `inject` as its last step. If any part fails, all of it is taken back. */
  async add(fault: ActiveFault, inject?: () => Promise<void>): Promise<void> {
    this.entries.add(fault);
    this.recent.add(fault.kind);
    try {
      if (fault.cutsOff) await this.applyCuts();
      await inject?.();
    } catch (error) {
      await this.remove((entry) => entry === fault).catch(() => {});
      throw error;
    }
  }

  async remove(which: (fault: ActiveFault) => boolean): Promise<void> {
    const removed = this.active.filter(which);
    for (const fault of removed) this.entries.delete(fault);
    if (removed.some((fault) => fault.cutsOff)) await this.applyCuts();
  }

  /** Brings every machine's cuts in line with the registry, one change at a time. */
  applyCuts(): Promise<void> {
    return this.turns.take(async () => {
      const cuts = this.active.filter((fault) => fault.cutsOff);
      const placed = this.machines().map(({ name, machine }) => ({ machine, side: sideAmong(cuts, name) }));
      await allFinished(
        placed.map(async ({ machine, side }) => {
          const ips = placed.filter((other) => other.side !== side).map((other) => other.machine.ip);
          if ((this.applied.get(machine) ?? "") === ips.join()) return;
          this.applied.set(machine, "unknown");
          await machine.cut(ips);
          this.applied.set(machine, ips.join());
        }),
      );
    });
  }
}
