import pLimit from "p-limit";
import type { Backend, Machine } from "../backends/backend.js";
import { MOST_AT_ONCE } from "../backends/harness-limits.js";
import { combine, type Impairment, type WirePlan } from "../backends/linux/wire/link.js";
import { NO_PEERS } from "../backends/linux/wire/plumbing.js";
import { allFinished } from "../base/deadline.js";
import { groupBy } from "../base/group-by.js";
import type { NodeClock } from "./node-clock.js";

/** An aspect of a machine that faults set, such as its share of a processor. */
export interface Condition<T> {
  readonly name: string;
  /** Its value while no fault sets it. */
  readonly normal: T;
  /** The value to put in force where the faults ask for these. */
  combine(values: readonly T[]): T;
  apply(machine: Machine, value: T, host: Host): Promise<void>;
}

/** What a fault does for as long as it is in force, through any restart. */
export interface Effects {
  /** Whether two nodes are cut off from each other, both ways. */
  cuts?(a: string, b: string): boolean;
  impairs?(from: string, to: string): Impairment | undefined;
  readonly sets?: { readonly node: string; readonly condition: Condition<unknown>; readonly value: unknown };
}

export function setting<T>(node: string, condition: Condition<T>, value: T): Effects {
  return { sets: { node, condition, value } };
}

export interface Host {
  readonly name: string;
  readonly machine: Machine;
  readonly clock: NodeClock;
}

function linksOf(hosts: readonly Host[], effects: readonly Effects[]): WirePlan["links"] {
  const impairing = effects.filter(({ impairs }) => impairs);
  return (impairing.length > 0 ? hosts : []).flatMap((from) =>
    hosts.flatMap((to) => {
      const found = from === to ? [] : impairing.flatMap((one) => one.impairs?.(from.name, to.name) ?? []);
      return found.length > 0 ? { ...found.reduce(combine), from: from.machine.ip, to: to.machine.ip } : [];
    }),
  );
}

/** Adds up the effects of all faults, and changes on each machine only what differs from before. */
export class Conditions {
  private readonly applied = new WeakMap<object, Map<string, string>>();
  private readonly limit = pLimit(MOST_AT_ONCE);
  private usesWire = false;
  /** All that a fault has ever set, so that each goes back to normal. */
  private readonly known = new Set<Condition<unknown>>();

  constructor(private readonly backend: Pick<Backend, "planWire">) {}

  async impose(hosts: readonly Host[], effects: readonly Effects[]): Promise<void> {
    for (const { sets } of effects) if (sets) this.known.add(sets.condition);
    await this.imposeLinks(hosts, linksOf(hosts, effects));
    await allFinished(hosts.map((host) => this.imposeOn(host, hosts, effects)));
  }

  private async imposeLinks(hosts: readonly Host[], links: WirePlan["links"]): Promise<void> {
    if (links.length === 0 && !this.usesWire) return;
    const ips = hosts.map(({ machine }) => machine.ip);
    await this.change(this, "plan", { ips, links }, undefined, () => this.backend.planWire({ ips, links }));
    // All must be able to receive before any sends.
    await allFinished(
      hosts.map(({ machine }) =>
        this.change(machine, "wired", true, false, () => machine.joinWire(NO_PEERS)),
      ),
    );
    this.usesWire = true;
    const [bySender, byReceiver] = [groupBy(links, ({ from }) => from), groupBy(links, ({ to }) => to)];
    await allFinished(
      hosts.map(({ machine }) => {
        const peers = {
          to: (bySender.get(machine.ip) ?? []).map(({ to }) => to),
          from: (byReceiver.get(machine.ip) ?? []).map(({ from }) => from),
        };
        return this.change(machine, "peers", peers, NO_PEERS, () => machine.joinWire(peers));
      }),
    );
  }

  private async imposeOn(host: Host, hosts: readonly Host[], effects: readonly Effects[]): Promise<void> {
    const { name, machine } = host;
    const cutting = effects.filter(({ cuts }) => cuts);
    const ips = (cutting.length > 0 ? hosts : [])
      .filter((other) => other !== host && cutting.some((one) => one.cuts?.(name, other.name)))
      .map((other) => other.machine.ip);
    await this.change(machine, "cuts", ips, [], () => machine.cut(ips));
    for (const condition of this.known) {
      const values = effects.flatMap(({ sets }) =>
        sets?.node === name && sets.condition === condition ? [sets.value] : [],
      );
      const value = values.length > 0 ? condition.combine(values) : condition.normal;
      await this.change(machine, condition.name, value, condition.normal, () =>
        condition.apply(machine, value, host),
      );
    }
  }

  /** A change that fails half-way leaves the aspect unknown, so the next one is made whatever it is. */
  private async change<T>(
    of: object,
    aspect: string,
    to: T,
    atFirst: T,
    make: () => Promise<void>,
  ): Promise<void> {
    const known = this.applied.get(of) ?? new Map<string, string>();
    this.applied.set(of, known);
    const wanted = JSON.stringify([to]);
    if ((known.get(aspect) ?? JSON.stringify([atFirst])) === wanted) return;
    known.set(aspect, "unknown");
    await this.limit(make);
    known.set(aspect, wanted);
  }
}
