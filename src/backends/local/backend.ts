import type { AddressInfo } from "node:net";
import { HarnessError } from "../../base/errors.js";
import { procFile } from "../../base/proc.js";
import { identify } from "../../base/process-identity.js";
import { commandLine, quote } from "../../base/shell-words.js";
import type { Backend, BackendHost, Lacks, LogEndpoint, Machine, MachineSpec } from "../backend.js";
import { DiskServer } from "../linux/disk/client.js";
import type { WirePlan } from "../linux/wire/link.js";
import { localLacks, whyNoDevLog } from "./abilities.js";
import { Dialers } from "./dialer-client.js";
import { newHome } from "./home.js";
import { HubClient } from "./hub-client.js";
import { LocalMachine } from "./machine.js";
import { canMapAllUsers, enterNetwork, whyNoNamespaces } from "./namespaces.js";

/** Nodes as process trees on this machine: in namespaces of their own where allowed, else on loopback. */
export class LocalBackend implements Backend {
  readonly losesCores = !/^core(?:\.|$)/m.test(procFile("sys", "kernel/core_pattern"));
  private readonly machines = new Map<string, LocalMachine>();
  private hub: HubClient | undefined;
  private dialers: Dialers | undefined;
  private disks: Promise<DiskServer> | undefined;
  private onTrouble: BackendHost["onTrouble"] = () => {};

  static async probe(): Promise<LocalBackend> {
    const noNamespaces = await whyNoNamespaces();
    return new LocalBackend(noNamespaces, await localLacks(noNamespaces), await whyNoDevLog(noNamespaces));
  }

  private constructor(
    private readonly noNamespaces: string | undefined,
    readonly lacks: Lacks,
    readonly whyNoDevLog: string | undefined,
  ) {}

  async open(host: BackendHost): Promise<LogEndpoint> {
    const ids = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
    const own = { runId: host.runId, home: newHome(host.runId), owner: identify() };
    const namespaces = !this.noNamespaces;
    this.onTrouble = host.onTrouble;
    this.hub = new HubClient(
      {
        ...own,
        namespaces,
        hasAllUsers: namespaces && canMapAllUsers(),
        hasDevLog: !this.whyNoDevLog,
        ...ids,
      },
      (event) => {
        if (event.type === "exit") this.machines.get(event.node)?.exit?.resolve(event.status);
        else if (event.type === "udp") host.onUdp(event.sender);
        else host.onTrouble(new HarnessError(event.message));
      },
    );
    this.dialers = new Dialers(this.hub);
    const server = await this.hub.open();
    const { address, port } = server.address() as AddressInfo;
    return { server, ip: address, port };
  }

  async add({ logFiles, ...spec }: MachineSpec): Promise<Machine> {
    if (!this.hub || !this.dialers) throw new HarnessError("the local backend is not open");
    if (spec.netAdmin && this.noNamespaces)
      throw new HarnessError(
        `netAdmin needs namespaces, or a node would change this machine's network: ${this.noNamespaces}`,
      );
    const model = this.lacks.diskFaults ? undefined : spec.diskModel;
    const placed = await this.hub.call("add", { ...spec, diskModel: model });
    const { dir: mountPoint, owner } = placed;
    const disk =
      model &&
      (await (
        await this.diskServer(this.hub)
      ).mount(spec.name, {
        mountPoint,
        backing: `${mountPoint}.disk`,
        model,
        owner,
        capacityBytes: spec.diskBytes,
      }));
    const machine = new LocalMachine(this.hub, this.dialers, spec.name, placed, disk);
    this.machines.set(spec.name, machine);
    await machine.follow(logFiles?.(machine) ?? []);
    return machine;
  }

  async planWire(plan: WirePlan): Promise<void> {
    await this.hub?.call("planWire", plan);
  }

  async countStruck(by: "cuts" | "impairments"): Promise<number> {
    return (await this.hub?.call("countStruck", by)) ?? 0;
  }

  async ping(): Promise<void> {
    await this.hub?.ping();
    await (await this.disks)?.ping();
  }

  /** All that it has made is inside the hub, out of anyone's reach. */
  async inspect(): Promise<void> {}

  async close(): Promise<void> {
    await this.hangUp();
    await this.hub?.close();
  }

  async keep(): Promise<readonly string[]> {
    const { hub } = this;
    if (!hub) return [];
    const advice: string[] = [];
    for (const [name, { ip, ports, dir }] of this.machines) {
      const network = await hub.call("networkFile", name);
      const shell = `cd ${quote(dir)} && sh`;
      const enter = network
        ? commandLine(["nsenter", ...enterNetwork(hub.pid, network), "--mount", "sh", "-c", shell])
        : shell;
      advice.push(`${name} is at ${ip}:${ports[0]}; enter with: ${enter}`);
    }
    await this.hangUp();
    await hub.keep();
    return [...advice, `remove the cluster with: kill -HUP -${hub.pid}`];
  }

  private diskServer(hub: HubClient): Promise<DiskServer> {
    this.disks ??= hub.call("openDisks").then((line) => new DiskServer(line, line, this.onTrouble));
    return this.disks;
  }

  private async hangUp(): Promise<void> {
    await this.dialers?.close();
    (await this.disks?.catch(() => undefined))?.hangUp();
  }
}
