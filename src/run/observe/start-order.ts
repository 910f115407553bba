import { poll } from "../../base/deadline.js";
import { MAX_DURATION_MS } from "../../base/duration.js";
import { quote } from "../../base/shell-words.js";
import type { Node } from "../../cluster/node.js";
import { isSetup, rolesBefore } from "../../system/neighbourhood.js";
import { roleOf } from "../../system/system.js";
import type { ObservedParts } from "./observations.js";

/** Whether a role that this node comes after cannot be ready among these nodes, so that it may be held back. */
export function lacksDependency(
  { system, topology }: ObservedParts,
  node: Node,
  together: readonly Node[],
): boolean {
  return rolesBefore(system, roleOf(system, node)).some(
    ({ name, signals }) =>
      !together.some(({ role }) => role === name) ||
      (signals.ready?.needsQuorum && !topology.isQuorum(together)),
  );
}

/**
 * Holds back the command of a node whose role comes `after` others. Its life begins all the same, as a machine
 * boots and waits, so that a test can start nodes in any order.
 */
export class StartOrder {
  /** Whether this boot's setup has run. */
  private isSetUp = false;
  /** Each with the life that waits. */
  private readonly held = new WeakMap<Node, number>();

  constructor(private readonly parts: ObservedParts) {}

  beginBoot(): void {
    this.isSetUp = false;
  }

  finishSetup(): void {
    this.isSetUp = true;
  }

  holds(node: Node): boolean {
    return this.held.get(node) === node.life;
  }

  /** What goes before the script of the life that is beginning. */
  prelude(node: Node): string {
    if (this.isClear(node)) return "";
    const { cluster } = this.parts;
    const file = quote(`${node.machine.spare}/go-${node.life}`);
    this.held.set(node, node.life);
    this.release(node, file).catch(
      (error: unknown) => cluster.closing.aborted || cluster.emit("trouble", error),
    );
    return `until [ -e ${file} ]; do sleep 0.1; done\n`;
  }

  private async release(node: Node, file: string): Promise<void> {
    const { cluster } = this.parts;
    const { life } = node;
    const isGone = (): boolean => node.life !== life || cluster.named(node.name) !== node;
    await poll(
      () => isGone() || (node.state === "up" && this.isClear(node)),
      MAX_DURATION_MS,
      cluster.closing,
    );
    if (isGone()) return;
    await node.machine.runScript("release the command", `: >${file}`);
    if (!isGone()) this.held.delete(node);
  }

  private isClear(node: Node): boolean {
    const { system, cluster, topology } = this.parts;
    const side = cluster.faults.sideOf(node.name);
    return roleOf(system, node).after.every((name) => {
      if (isSetup(system, name)) return this.isSetUp;
      const reached = topology.running.filter(
        (other) => other.role === name && cluster.faults.sideOf(other.name) === side,
      );
      return reached.length > 0 && reached.every(({ isReady, leaving }) => isReady && !leaving);
    });
  }
}
