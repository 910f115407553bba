import { allFinished } from "../../../base/deadline.js";
import type { Lacks } from "../../backend.js";
import { exceptPorts } from "../../linux/resets.js";
import type { WirePlan } from "../../linux/wire/link.js";
import type { Host } from "../host.js";
import type { Surveyed } from "../survey.js";
import { CHECK_FIREWALL, countDropped, firewallChange, ownAddresses, sawUdp } from "./firewall.js";
import { countQueued, deviceOf, isSlow, listQueues, shapingChange } from "./shaping.js";

export function sshPortsOf(hosts: readonly Surveyed[]): number[] {
  return [...new Set(hosts.map(({ sshPort }) => sshPort))];
}

/** The faults between the hosts. Each host is told of its own part. */
export class Network {
  private readonly cuts = new Map<Host, readonly string[]>();
  private readonly addresses: ReadonlyMap<string, readonly string[]>;
  readonly sshPorts: readonly number[];
  /** What each host's counters said last. They begin anew with each change, so they are read before it. */
  private readonly counted = new Map<Host, { dropped: number; queued: number }>();
  private struck = 0;
  private links: WirePlan["links"] = [];

  constructor(
    private readonly hosts: readonly Host[],
    private readonly lacks: Lacks,
    private readonly syslogPort: number,
  ) {
    const all = hosts.map(({ facts }) => facts);
    this.addresses = new Map(all.map((one) => [one.ip, ownAddresses(one, all)]));
    this.sshPorts = sshPortsOf(all);
  }

  async cut(host: Host, ips: readonly string[]): Promise<void> {
    await this.countOn(host);
    this.cuts.set(host, ips);
    await this.filter(host);
  }

  async plan(links: WirePlan["links"]): Promise<void> {
    await this.countStruck();
    this.links = links;
    await allFinished(this.hosts.map((host) => this.filter(host).then(() => this.shape(host))));
  }

  async countStruck(): Promise<number> {
    await allFinished(this.hosts.map((host) => this.countOn(host)));
    return this.struck;
  }

  /** Takes only the sockets with peers that have been closed, so what else runs on the host keeps its own. */
  async forgetClosed(host: Host): Promise<void> {
    const peers = this.hosts.flatMap((other) => (other === host ? [] : `dst ${other.facts.ip}`));
    if (this.lacks.resets || peers.length === 0) return;
    const states = "state fin-wait-1 state closing state last-ack";
    const filter = `( ${peers.join(" or ")} ) and ${exceptPorts(this.sshPorts)}`;
    await (await host.connection).run("drop connections", `ss --kill --tcp ${states} '${filter}' || true`);
  }

  /** Rejects if the table has gone, as after a reload of the host's firewall. Says whether it saw UDP syslog. */
  async examine(host: Host): Promise<boolean> {
    if (this.lacks.cuts) return false;
    return sawUdp(await (await host.connection).run("find the run's firewall table", CHECK_FIREWALL));
  }

  private async countOn(host: Host): Promise<void> {
    const isStruck =
      this.cuts.get(host)?.length || this.links.some(({ from, to }) => [from, to].includes(host.facts.ip));
    if (!isStruck || host.isCycling) return void this.counted.delete(host);
    const device = deviceOf(host.facts);
    const script = `{ ${CHECK_FIREWALL}; ${device ? listQueues(device) : ":"}; } 2>/dev/null; :`;
    const listing = await (await host.connection).run("count packets", script);
    const [last, now] = [
      this.counted.get(host),
      { dropped: countDropped(listing), queued: countQueued(listing) },
    ];
    for (const key of ["dropped", "queued"] as const)
      this.struck += now[key] - (last && last[key] <= now[key] ? last[key] : 0);
    this.counted.set(host, now);
  }

  private async filter(host: Host): Promise<void> {
    if (this.lacks.cuts) return;
    const { sshPorts, syslogPort } = this;
    const addressesOf = (ip: string): readonly string[] => this.addresses.get(ip) ?? [];
    const cut = (this.cuts.get(host) ?? []).flatMap(addressesOf);
    const lossy = this.links.flatMap(({ from, to, loss }) =>
      to === host.facts.ip && loss ? { from: addressesOf(from), share: loss } : [],
    );
    await host.impose("change the firewall", firewallChange({ sshPorts, syslogPort, cut, lossy }));
  }

  private async shape(host: Host): Promise<void> {
    const device = deviceOf(host.facts);
    const links = this.links.filter((link) => link.from === host.facts.ip && isSlow(link));
    const change = device && shapingChange(device, this.sshPorts, links);
    if (change && (links.length > 0 || host.hasImposed(change.name)))
      await host.impose("shape traffic", change);
  }
}
