import { allFinished } from "../../base/deadline.js";
import { HarnessError, messageOf, Unavailable, UsageError } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import type { Backend, BackendHost, Lacks, LogEndpoint, Machine, MachineSpec } from "../backend.js";
import type { WirePlan } from "../linux/wire/link.js";
import { checkHosts, checkUnits, sshLacks } from "./abilities.js";
import { newClaim } from "./claim.js";
import { Network } from "./faults/network.js";
import { Host, undoCommand } from "./host.js";
import { drawSyslogPort, LogPort } from "./logs/log-port.js";
import { logSourceOf } from "./logs/log-sources.js";
import { type SharedParts, SshMachine } from "./machine.js";
import type { SshSite } from "./site.js";
import { loginCommand, type Surveyed, survey } from "./survey.js";

const PORT_TRIES = 3;
/** The firewall's counter is looked at once in so many pings. */
const PINGS_PER_LOOK = 10;

/** Nodes on machines that exist, one on each. */
export class SshBackend implements Backend {
  readonly lacks: Lacks;
  private readonly hosts: Host[] = [];
  private readonly machines = new Map<string, SshMachine>();
  private around: SharedParts | undefined;
  private pings = 0;

  /** Logs in to each host to look at it. */
  static async probe(site: SshSite | undefined): Promise<SshBackend> {
    if (!site) throw new UsageError("the ssh backend needs hosts");
    const surveyed = await allFinished(site.hosts.map((host) => survey(host, site.units)));
    checkHosts(surveyed);
    for (const [at, host] of surveyed.entries()) checkUnits(host, site.hosts[at]?.units ?? []);
    return new SshBackend(site, surveyed);
  }

  private constructor(
    readonly site: SshSite,
    readonly surveyed: readonly Surveyed[],
  ) {
    this.lacks = sshLacks(site, surveyed);
  }

  get whyNoDevLog(): string | undefined {
    const unread = this.surveyed.filter((host) => host.can.has("syslog") && !logSourceOf(host));
    const needs = "that takes logger, and a journal that can be read or rsyslog and root";
    return unread.length > 0
      ? `the system log of ${unread.map(({ label }) => label).join(", ")} is not forwarded: ${needs}`
      : undefined;
  }

  async open(given: BackendHost): Promise<LogEndpoint> {
    const run = { ...given, site: this.site, claim: newClaim(), log: new LogPort() };
    for (const facts of this.surveyed) this.hosts.push(new Host(facts, run));
    await allFinished(this.hosts.map(({ connection }) => connection));
    const port = await this.openSyslog(given);
    const network = new Network(this.hosts, this.lacks, port);
    await network.plan([]);
    this.around = { run, network, machines: this.machines };
    return { server: run.log.server, ip: "127.0.0.1", port };
  }

  /** A member has the host of its own number if that is free, as it is for those that the cluster boots with. */
  async add(spec: MachineSpec): Promise<Machine> {
    if (!this.around) throw new HarnessError("the ssh backend is not open");
    const taken = new Set([...this.machines.values()].map(({ host }) => host));
    const host = [this.hosts[spec.index - 1], ...this.hosts].find((one) => one && !taken.has(one));
    if (!host) throw new Unavailable(`a new member needs a spare host, and all ${taken.size} have a node`);
    checkUnits(host.facts, spec.units ?? []);
    const machine = new SshMachine(host, spec, this.around);
    this.machines.set(spec.name, machine);
    await machine.setUp(this.lacks.ownDisk ? undefined : spec.diskBytes);
    return machine;
  }

  async planWire({ links }: WirePlan): Promise<void> {
    await this.around?.network.plan(links);
  }

  async countStruck(): Promise<number> {
    return (await this.around?.network.countStruck()) ?? 0;
  }

  async ping(): Promise<void> {
    if (++this.pings % PINGS_PER_LOOK === 0) this.inspect().catch(() => {});
    await this.onEachThatIsOn(async (host) => {
      const connection = await host.connection;
      await connection.ask("beat").catch((error: unknown) => {
        if (!host.isCycling) throw connection.end(messageOf(error));
      });
    });
  }

  async inspect(): Promise<void> {
    const { around } = this;
    await this.onEachThatIsOn(async (host) => {
      if (await around?.network.examine(host)) around?.run.onUdp({ address: host.facts.ip });
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.machines.values()].map((machine) => machine.hangUp()));
    await allFinished(this.hosts.map((host) => host.release()));
  }

  async keep(): Promise<readonly string[]> {
    // A cluster that did not get all its hosts has nothing to show.
    if (!this.around) return this.close().then(() => []);
    await Promise.all([...this.machines.values()].map((machine) => machine.hangUp()));
    await allFinished(this.hosts.map((host) => host.keep()));
    return [
      ...[...this.machines].map(([name, { host, ip, ports, dir }]) => {
        const enter = `${loginCommand(host.facts.login, "-t")} ${quote(`cd ${dir} && exec sh`)}`;
        return `${name} is at ${ip}:${ports[0]} on ${host.facts.label}; enter with: ${enter}`;
      }),
      `restore the hosts with: fuzzy-monkey clean; or with: ${this.surveyed.map(undoCommand).join("; ")}`,
    ];
  }

  /** What fails on a host because its power has been cut meanwhile is no trouble. */
  private async onEachThatIsOn(work: (host: Host) => Promise<void>): Promise<void> {
    const working = this.hosts.filter(({ isCycling }) => !isCycling);
    await Promise.all(
      working.map((host) => work(host).catch((error) => host.isCycling || Promise.reject(error))),
    );
  }

  /** `{syslog}` is one address for all nodes, so the port must be free on every host. */
  private async openSyslog({ onProgress }: BackendHost): Promise<number> {
    for (let tries = 1; ; tries++) {
      const port = drawSyslogPort();
      try {
        await allFinished(this.hosts.map((host) => host.openSyslog(port)));
        return port;
      } catch (error) {
        if (tries < PORT_TRIES) continue;
        onProgress(`nothing can be sent to {syslog}: ${messageOf(error)}`);
        return port;
      }
    }
  }
}
