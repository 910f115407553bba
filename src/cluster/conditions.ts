import type { Backend, Machine } from "../backends/backend.js";
import { MOST_AT_ONCE } from "../backends/harness-limits.js";
import type { Impairment, WirePlan } from "../backends/linux/wire/link.js";
import { combine } from "../backends/linux/wire/link.js";
import { allFinished } from "../base/deadline.js";
import { groupBy } from "../base/group-by.js";
import { Gate } from "../base/pending.js";
import { setClock } from "./clock.js";
import { setBallast } from "./disk.js";

/** What a fault does for as long as it is in force, through any restart. */
export interface Effects {
  /** Whether two nodes are cut off from each other, both ways. */
  cuts?(a: string, b: string): boolean;
  impairs?(from: string, to: string): Impairment | undefined;
  /** The node that the effects below apply to. */
  readonly node?: string;
  readonly cpuShare?: number;
  /** A node may be slowed by stopping and continuing it, so that rests while some process is to stay stopped. */
  readonly stopsProcesses?: boolean;
  readonly memoryHeadroomBytes?: number;
  readonly fillsDisk?: boolean;
  readonly clockOffsetMs?: number;
}

export interface Host {
  readonly name: string;
  readonly machine: Machine;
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
  private readonly gate = new Gate(MOST_AT_ONCE);
  private usesWire = false;

  constructor(private readonly backend: Pick<Backend, "planWire">) {}

  async impose(hosts: readonly Host[], effects: readonly Effects[]): Promise<void> {
    await this.imposeLinks(hosts, linksOf(hosts, effects));
    await allFinished(hosts.map((host) => this.imposeOn(host, hosts, effects)));
  }

  private async imposeLinks(hosts: readonly Host[], links: WirePlan["links"]): Promise<void> {
    if (links.length === 0 && !this.usesWire) return;
    const ips = hosts.map(({ machine }) => machine.ip);
    await this.change(this, "plan", { ips, links }, undefined, () => this.backend.planWire({ ips, links }));
    // All must be able to receive before any sends.
    await allFinished(
      hosts.map(({ machine }) => this.change(machine, "wired", true, false, () => machine.joinWire([]))),
    );
    this.usesWire = true;
    const bySender = groupBy(links, ({ from }) => from);
    await allFinished(
      hosts.map(({ machine }) => {
        const peers = (bySender.get(machine.ip) ?? []).map(({ to }) => to);
        return this.change(machine, "peers", peers, [], () => machine.joinWire(peers));
      }),
    );
  }

  private async imposeOn(host: Host, hosts: readonly Host[], effects: readonly Effects[]): Promise<void> {
    const { name, machine } = host;
    const cutting = effects.filter(({ cuts }) => cuts);
    const ips = (cutting.length > 0 ? hosts : [])
      .filter((other) => other !== host && cutting.some((one) => one.cuts?.(name, other.name)))
      .map((other) => other.machine.ip);
    const own = effects.filter(({ node }) => node === name);
    const shares = own.some(({ stopsProcesses }) => stopsProcesses)
      ? []
      : own.flatMap(({ cpuShare }) => cpuShare ?? []);
    const share = Math.min(1, ...shares);
    const headrooms = own.flatMap(({ memoryHeadroomBytes }) => memoryHeadroomBytes ?? []);
    const headroom = headrooms.length > 0 ? Math.min(...headrooms) : undefined;
    const isFull = own.some(({ fillsDisk }) => fillsDisk);
    const offsetMs = own.reduce((sum, { clockOffsetMs = 0 }) => sum + clockOffsetMs, 0);
    await this.change(machine, "cuts", ips, [], () => machine.cut(ips));
    await this.change(machine, "cpu", share, 1, () => machine.limitCpu(share));
    await this.change(machine, "memory", headroom, undefined, () => machine.limitMemory(headroom));
    await this.change(machine, "disk", isFull, false, () => setBallast(machine, isFull));
    await this.change(machine, "clock", offsetMs, 0, () => setClock(machine, offsetMs));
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
    await this.gate.pass(make);
    known.set(aspect, wanted);
  }
}
