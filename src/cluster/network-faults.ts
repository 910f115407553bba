import type { FaultKind } from "../backends/backend.js";
import type { Impairment } from "../backends/linux/wire/link.js";
import { sleep } from "../base/deadline.js";
import type { Fault } from "./active-faults.js";
import type { Cluster } from "./cluster.js";
import type { Effects } from "./conditions.js";
import type { Node } from "./node.js";

export type Pair = readonly [Node, Node];

function namesOf(nodes: readonly Node[]): string[] {
  return nodes.map(({ name }) => name);
}

function separates(groups: readonly (readonly string[])[]): NonNullable<Effects["cuts"]> {
  const sets = groups.map((group) => new Set(group));
  return (a, b) => sets.some((group) => group.has(a) !== group.has(b));
}

/** Cuts each group off from the other groups and from all other nodes. */
export function partition(cluster: Cluster, sides: readonly (readonly Node[])[]): Promise<Fault> {
  const groups = sides.map(namesOf);
  const fault = { kind: "partition", groups, effects: { cuts: separates(groups) } } as const;
  return cluster.hold("isolate", sides.flat(), fault, groups.join(" | "));
}

/** Cuts single links, so that who reaches whom need not fall into sides. */
export function sever(cluster: Cluster, pairs: readonly Pair[]): Promise<Fault> {
  const keys = new Set(pairs.flatMap(([a, b]) => [`${a.name} ${b.name}`, `${b.name} ${a.name}`]));
  const effects = { cuts: (a: string, b: string) => keys.has(`${a} ${b}`) };
  const detail = pairs.map((pair) => namesOf(pair).join("-")).join(" ");
  return cluster.hold(
    "sever",
    [...new Set(pairs.flat())],
    { kind: "partition", effects, isTurbulent: true },
    detail,
  );
}

/** Cuts a group off and reconnects it, over and over. `nextMs` says how long each spell lasts. */
export async function flap(cluster: Cluster, group: readonly Node[], nextMs: () => number): Promise<Fault> {
  const cuts = separates([namesOf(group)]);
  let isCut = true;
  const effects = { cuts: (a: string, b: string) => isCut && cuts(a, b) };
  const fault = await cluster.hold("flap", group, { kind: "partition", effects, isTurbulent: true });
  const toggle = async (): Promise<void> => {
    for (;;) {
      await sleep(nextMs(), cluster.closing);
      if (!cluster.faults.active.some((active) => active === fault)) return;
      isCut = !isCut;
      await cluster.faults.apply();
    }
  };
  toggle().catch((error: unknown) => cluster.closing.aborted || cluster.emit("trouble", error));
  return fault;
}

export interface Route {
  readonly from: readonly Node[];
  readonly to: readonly Node[];
  readonly bothWays: boolean;
}

function kindsOf({ loss, delayMs, jitterMs, bytesPerSecond }: Impairment): FaultKind[] {
  return [
    ...(loss ? [loss === 1 ? ("one-way" as const) : ("loss" as const)] : []),
    ...(delayMs || jitterMs ? ["delay" as const] : []),
    ...(bytesPerSecond ? ["bandwidth" as const] : []),
  ];
}

export function impair(cluster: Cluster, route: Route, impairment: Impairment): Promise<Fault> {
  const [from, to] = [new Set(namesOf(route.from)), new Set(namesOf(route.to))];
  const leads = (a: string, b: string): boolean => from.has(a) && to.has(b);
  const impairs = (a: string, b: string): Impairment | undefined =>
    leads(a, b) || (route.bothWays && leads(b, a)) ? impairment : undefined;
  const [kind = "delay", ...more] = kindsOf(impairment);
  for (const other of more) cluster.faults.struck(other);
  const detail = `${JSON.stringify(impairment)} ${[...from]} ${route.bothWays ? "<>" : ">"} ${[...to]}`;
  const nodes = [...new Set([...route.from, ...route.to])];
  return cluster.hold("impair", nodes, { kind, effects: { impairs }, isTurbulent: true }, detail);
}

/** Aborts every TCP connection between a node and its peers, and counts them. New ones can be made at once. */
export function resetConnections(cluster: Cluster, node: Node): Promise<number> {
  cluster.strike("reset", [node], "reset");
  return node.machine.resetConnections(
    cluster.nodes.flatMap((other) => (other === node ? [] : other.machine.ip)),
  );
}
