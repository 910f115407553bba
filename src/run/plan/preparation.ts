import { HarnessError, messageOf } from "../../base/errors.js";
import { type NodeStatus, type RoleRules, Topology } from "../../cluster/cluster-view.js";
import type { Test } from "../../system/model.js";

/** A cluster between two tests, when no node is paused or cut off. */
export interface RestingState {
  readonly roles: readonly RoleRules[];
  readonly nodes: readonly NodeStatus[];
  readonly leaders: readonly string[];
}

export interface Preparation {
  readonly start: readonly string[];
  readonly stop: readonly string[];
}

/** A test that has no role yet is eligible if it is for any of those that it can be aimed at. */
export function isEligible(test: Test, whole: Topology<NodeStatus>): boolean {
  if (test.eachRole && test.roles && !test.role)
    return test.roles.some((role) => isEligible({ ...test, role }, whole));
  const [[first], cluster] = [test.steps, whole.focusedOn(test.role)];
  let holds: unknown;
  try {
    holds = test.when ? test.when({ cluster }) : true;
  } catch (error) {
    throw new HarnessError(`the when of the test ${test.name} threw: ${messageOf(error)}`);
  }
  if (holds instanceof Promise) throw new HarnessError(`the when of the test ${test.name} must not be async`);
  return Boolean(holds) && (!first || isEligible(first, whole));
}

function supposing(
  { roles, nodes, leaders }: RestingState,
  { start, stop }: Preparation,
): Topology<NodeStatus> {
  const changed = nodes.map(
    ({ name, role, state }): NodeStatus => ({
      name,
      role,
      state: start.includes(name) ? "up" : stop.includes(name) ? "down" : state,
    }),
  );
  return new Topology({ roles, nodes: () => changed, sideOf: () => "", lastLeaders: () => leaders });
}

/** The fewest starts or stops after which the test is eligible. Starts come first, and the leader goes last. */
export function prepareFor(test: Test, now: RestingState): Preparation | undefined {
  const { up: allUp, down: allDown } = supposing(now, { start: [], stop: [] });
  const isOwn = ({ role }: NodeStatus): boolean => role === (test.role ?? role);
  const leads = ({ name }: NodeStatus): boolean => now.leaders.includes(name);
  const down = allDown.toSorted((a, b) => Number(isOwn(b)) - Number(isOwn(a))).map(({ name }) => name);
  const up = allUp
    .filter(isOwn)
    .reverse()
    .sort((a, b) => Number(leads(a)) - Number(leads(b)))
    .map(({ name }) => name);
  // Whatever is started or stopped, a system with a leader signal will have a leader again.
  const leadersAfter = ({ start }: Preparation): string[] => [...now.leaders, ...start.slice(0, 1)];
  for (let count = 0; count <= now.nodes.length; count++) {
    for (const plan of [
      { start: down.slice(0, count), stop: [] },
      { start: [], stop: up.slice(0, count) },
    ]) {
      if (plan.start.length + plan.stop.length < count) continue;
      if (isEligible(test, supposing({ ...now, leaders: leadersAfter(plan) }, plan))) return plan;
    }
  }
  return undefined;
}
