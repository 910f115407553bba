import { rmSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { openSyslogPort } from "../../../log/udp-listener.js";
import type { ExecResult, Launch, Machine, MachineSpec, Placement } from "../../backend.js";
import { connectPaused } from "../../connect.js";
import { FileFollower } from "../../file-follower.js";
import { brokenConnection, formatOutputTag } from "../../output-tag.js";
import type { WirePlan } from "../../wire/link.js";
import { Wire } from "../../wire/wire.js";
import { makeHome, noteGroup } from "../home.js";
import type { HubEvent, HubSettings } from "../hub-protocol.js";
import { runTool } from "../tools.js";
import { BridgeNetwork } from "./bridge-network.js";
import { Fifos } from "./fifos.js";
import { NodeFolders } from "./folders.js";
import { HubLife } from "./life.js";
import { LoopbackNetwork } from "./loopback-network.js";
import type { Network, Site } from "./network.js";
import { OutputRelay } from "./output-relay.js";
import type { TreeSignal } from "./process-tree.js";

const CONNECT_LIMIT_MS = 10_000;

/** All that the hub keeps of a node. */
interface HubNode {
  readonly site: Site;
  readonly folders: NodeFolders;
  life?: HubLife;
  cpuShare: number;
  memoryLimitBytes?: number;
}

/** Owns the `local` backend's network, folders and processes. Its public methods are the controller's calls. */
export class Hub {
  private readonly folder: string;
  private readonly network: Network;
  private readonly fifos: Fifos;
  private readonly nodes = new Map<string, HubNode>();
  private readonly lives = new Map<number, HubLife>();
  private readonly followers = new Map<string, FileFollower>();
  private wire: Promise<Wire> | undefined;
  private lastLife = 0;
  private logPort = 0;

  constructor(
    private readonly settings: HubSettings,
    private readonly emit: (event: HubEvent) => void,
    readonly keep: () => void,
  ) {
    this.folder = settings.home;
    makeHome(settings.home, settings.owner);
    this.fifos = new Fifos(this.folder);
    this.network = settings.namespaces ? new BridgeNetwork(this.folder, settings) : new LoopbackNetwork();
  }

  async open(): Promise<Server> {
    await this.network.open();
    const { server, port } = await openSyslogPort(this.network.ip, (sender) =>
      this.emit({ type: "udp", sender }),
    );
    this.logPort = port;
    return server;
  }

  ping(): void {}

  async add(spec: MachineSpec): Promise<Placement & Pick<Machine, "spare">> {
    const site = await this.network.add(spec);
    const folders = new NodeFolders(join(this.folder, spec.name));
    this.nodes.set(spec.name, { site, folders, cpuShare: 1 });
    await folders.create(this.settings.namespaces ? spec.diskBytes : undefined);
    return { ip: site.ip, ports: site.ports, dir: folders.dir, spare: folders.spare, here: spec.here };
  }

  async follow(node: string, paths: readonly string[]): Promise<void> {
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    const tag = formatOutputTag(this.settings.runId, { form: "files", node });
    this.followers.set(node, await FileFollower.start(socket, tag, paths));
  }

  async markFiles(node: string, marker: string, lifeIsOver: boolean): Promise<void> {
    await this.followers.get(node)?.mark(marker, lifeIsOver);
  }

  /** Returns the number by which the other calls name this life. */
  async start(node: string, launch: Launch, hello: string): Promise<{ life: number; session?: number }> {
    const own = this.nodeOf(node);
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    const tag = formatOutputTag(this.settings.runId, { form: "lines", node });
    const relay = await OutputRelay.open(socket, tag, this.fifos);
    relay.onBroken = () => this.emit({ type: "trouble", message: brokenConnection(node) });
    relay.mark(hello);
    const limit = own.memoryLimitBytes ? `ulimit -S -d ${Math.ceil(own.memoryLimitBytes / 1024)}; ` : "";
    const life = await HubLife.start(
      own.site,
      own.folders,
      { ...launch, command: limit + launch.command },
      relay,
    );
    life.limitCpu(own.cpuShare);
    own.life = life;
    const id = ++this.lastLife;
    this.lives.set(id, life);
    // Without namespaces, a node would outlive a hub that is killed.
    const strikeOut = life.session === undefined ? undefined : noteGroup(this.folder, life.session);
    void life.exited.then((status) => {
      strikeOut?.();
      this.lives.delete(id);
      own.life = undefined;
      this.emit({ type: "exit", node, status });
    });
    return { life: id, session: life.session };
  }

  async signal(life: number, signal: TreeSignal): Promise<void> {
    await this.lives.get(life)?.signal(signal);
  }

  async exec(life: number, command: string, timeoutMs: number): Promise<ExecResult> {
    return this.running(life).exec(command, timeoutMs);
  }

  async rest(life: number, timeoutMs: number): Promise<void> {
    await this.lives.get(life)?.rest(timeoutMs);
  }

  mark(life: number, marker: string): void {
    this.running(life).relay.mark(marker);
  }

  cut(node: string, ips: readonly string[]): Promise<void> {
    return this.nodeOf(node).site.cut(ips);
  }

  async planWire(plan: WirePlan): Promise<void> {
    this.wire ??= Wire.open(this.network.ip);
    (await this.wire).plan(plan);
  }

  joinWire(node: string, sends: boolean): Promise<void> {
    return this.nodeOf(node).site.joinWire(sends);
  }

  runInNetwork(node: string, script: string): Promise<string> {
    return this.nodeOf(node).site.run(script);
  }

  tend(script: string): Promise<string> {
    return runTool(["sh", "-c", script]);
  }

  limitCpu(node: string, share: number): void {
    const own = this.nodeOf(node);
    own.cpuShare = share;
    own.life?.limitCpu(share);
  }

  async limitMemory(node: string, headroomBytes: number | null): Promise<void> {
    const own = this.nodeOf(node);
    own.memoryLimitBytes = await own.life?.limitMemory(headroomBytes);
  }

  dropConnections(node: string): Promise<void> {
    return this.nodeOf(node).site.dropConnections();
  }

  networkFile(node: string): string | undefined {
    return this.nodes.get(node)?.site.networkFile;
  }

  dial(ip: string, port: number, timeoutMs: number): Promise<Socket> {
    return connectPaused(ip, port, timeoutMs);
  }

  wipe(node: string): void {
    this.nodeOf(node).folders.wipe();
  }

  async remove(node: string): Promise<void> {
    const { site, folders } = this.nodeOf(node);
    await site.remove();
    this.nodes.delete(node);
    await this.followers.get(node)?.close();
    this.followers.delete(node);
    await folders.remove();
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.lives.values()].map((life) => life.signal("SIGKILL").then(() => life.exited)),
    );
    await this.network.close().catch(() => {});
    await Promise.allSettled([...this.nodes.values()].map(({ folders }) => folders.remove()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private nodeOf(name: string): HubNode {
    const node = this.nodes.get(name);
    if (!node) throw new Error(`${name} is not a node`);
    return node;
  }

  private running(id: number): HubLife {
    const life = this.lives.get(id);
    if (!life) throw new Error("the node is not running");
    return life;
  }
}
