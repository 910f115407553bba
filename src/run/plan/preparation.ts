import { HarnessError, messageOf } from "../../base/errors.js";
import { type ClusterView, type NodeStatus, type RoleRules, Topology } from "../../cluster/cluster-view.js";
import type { Test } from "../../system/model.js";

/** A cluster between two tests, when no node is paused or cut off. */
export interface RestingState {
  readonly roles: readonly RoleRules[];
  readonly nodes: readonly NodeStatus[];
  readonly leader: string | undefined;
}

export interface Preparation {
  readonly start: readonly string[];
  readonly stop: readonly string[];
}

export function isEligible(test: Test, cluster: ClusterView): boolean {
  const [first] = test.steps;
  let holds: unknown;
  try {
    holds = test.when ? test.when({ cluster }) : true;
  } catch (error) {
    throw new HarnessError(`the when of the test ${test.name} threw: ${messageOf(error)}`);
  }
  if (holds instanceof Promise) throw new HarnessError(`the when of the test ${test.name} must not be async`);
  return Boolean(holds) && (!first || isEligible(first, cluster));
}

function supposing({ roles, nodes, leader }: RestingState, { start, stop }: Preparation): ClusterView {
  const changed = nodes.map(
    ({ name, role, state }): NodeStatus => ({
      name,
      role,
      state: start.includes(name) ? "up" : stop.includes(name) ? "down" : state,
    }),
  );
  return new Topology({ roles, nodes: () => changed, sideOf: () => "", lastLeader: () => leader });
}

/** The fewest starts or stops after which the test is eligible. Starts come first, and the leader goes last. */
export function prepareFor(test: Test, now: RestingState): Preparation | undefined {
  const named = (state: string): string[] =>
    supposing(now, { start: [], stop: [] }).all.flatMap((node) => (node.state === state ? node.name : []));
  const down = named("down");
  const up = named("up")
    .reverse()
    .sort((a, b) => Number(a === now.leader) - Number(b === now.leader));
  // Whatever is started or stopped, a system with a leader signal will have a leader again.
  const leaderAfter = ({ start }: Preparation): string | undefined => now.leader ?? start[0];
  for (let count = 0; count <= now.nodes.length; count++) {
    for (const plan of [
      { start: down.slice(0, count), stop: [] },
      { start: [], stop: up.slice(0, count) },
    ]) {
      if (plan.start.length + plan.stop.length < count) continue;
      if (isEligible(test, supposing({ ...now, leader: leaderAfter(plan) }, plan))) return plan;
    }
  }
  return undefined;
}
