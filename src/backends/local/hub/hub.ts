import { rmSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { packageFile } from "../../../base/package-files.js";
import { openSyslogPort } from "../../../log/syslog/udp-listener.js";
import type { ExecResult, Launch, Machine, MachineSpec, Placement } from "../../backend.js";
import { loginVariables } from "../../linux/account.js";
import { tracerCommand } from "../../linux/clock/tracer.js";
import { connectPaused } from "../../linux/connect.js";
import type { DiskSpec } from "../../linux/disk/terms.js";
import { FileFollower } from "../../linux/log-files/follower.js";
import { OutputRelay } from "../../linux/output-relay.js";
import { brokenConnection, formatOutputTag } from "../../linux/output-tag.js";
import type { WirePlan } from "../../linux/wire/link.js";
import type { WirePeers } from "../../linux/wire/plumbing.js";
import { Wire } from "../../linux/wire/wire.js";
import { makeHome, noteGroup } from "../home.js";
import { runTool } from "../tools.js";
import { DevLog, LOG_SOCKET } from "./dev-log.js";
import { inheritedVariables } from "./environment.js";
import { Fifos } from "./fifos.js";
import { NodeFolders } from "./folders.js";
import { HelperProcess } from "./helper-process.js";
import { execWithoutLife, HubLife, type Provisions } from "./life.js";
import { BridgeNetwork } from "./network/bridge.js";
import { LoopbackNetwork } from "./network/loopback.js";
import type { Network, Site } from "./network/network.js";
import { findUser } from "./node-user.js";
import { makeOwnDev, ownTmp, realPathOf, temporaryMounts } from "./own-folders.js";
import type { TreeSignal } from "./process-tree.js";
import type { HubEvent, HubSettings } from "./settings.js";

const CONNECT_LIMIT_MS = 10_000;

/** All that the hub keeps of a node. */
interface HubNode {
  readonly site: Site;
  readonly folders: NodeFolders;
  readonly spec: MachineSpec;
  /** That of its present life, or of its last. */
  relay?: OutputRelay;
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
  private devLog: DevLog | undefined;
  private disks: HelperProcess | undefined;
  /** Whether nodes can be given temporary folders and a `/dev/log` of their own. */
  private hasOwnDev = false;
  /** The packets that the cuts of nodes dropped which have left. */
  private cutEarlier = 0;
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
    this.hasOwnDev = this.settings.namespaces && (await makeOwnDev());
    if (this.hasOwnDev && this.settings.hasDevLog)
      this.devLog = new DevLog((node, message) => this.nodes.get(node)?.relay?.passOn(message));
    const { server, port } = await openSyslogPort(this.network.ip, (sender) =>
      this.emit({ type: "udp", sender }),
    );
    this.logPort = port;
    return server;
  }

  ping(): void {}

  /** Starts the disk server. The hub cannot be that itself, as it reads the nodes' folders. */
  openDisks(): Socket {
    this.disks = new HelperProcess([process.execPath, packageFile("dist/programs/disks.js")]);
    return this.disks.line;
  }

  /** With a `diskModel`, the controller is to have a disk mounted on the node's folder, for this owner. */
  async add(spec: MachineSpec): Promise<Placement & Pick<Machine, "spare"> & Pick<DiskSpec, "owner">> {
    const user = await findUser(spec.user, this.settings);
    const site = await this.network.add(spec, user);
    const folders = new NodeFolders(join(this.folder, spec.name));
    this.nodes.set(spec.name, { site, folders, spec, cpuShare: 1 });
    await folders.create(this.settings.namespaces ? spec : {});
    if (user?.isReal) folders.giveTo(user, this.settings.namespaces);
    await this.devLog?.open(spec.name, folders.spare);
    const { dir, spare, owner } = folders;
    return { ip: site.ip, ports: site.ports, dir, spare, owner, here: spec.here };
  }

  async follow(node: string, paths: readonly string[]): Promise<void> {
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    const tag = formatOutputTag(this.settings.runId, { form: "files", node });
    this.followers.set(
      node,
      await FileFollower.start(
        socket,
        tag,
        paths.map((path) => this.realPath(node, path)),
      ),
    );
  }

  /** Where the hub finds what the node has at this path. */
  realPath(node: string, path: string): string {
    const own = this.nodeOf(node);
    return this.hasOwnTmp(own) ? realPathOf(own.folders.spare, path) : path;
  }

  async markFiles(node: string, marker: string, lifeIsOver: boolean): Promise<void> {
    await this.followers.get(node)?.mark(marker, lifeIsOver);
  }

  /** Returns the number by which the other calls name this life. */
  async start(node: string, launch: Launch, hello: string): Promise<{ life: number; session?: number }> {
    const own = this.nodeOf(node);
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    const tag = formatOutputTag(this.settings.runId, { form: "lines", node });
    const relay = new OutputRelay(socket, tag, [await this.fifos.open(), await this.fifos.open()]);
    relay.onBroken = () => this.emit({ type: "trouble", message: brokenConnection(node) });
    relay.mark(hello);
    own.relay = relay;
    const limit = own.memoryLimitBytes ? `ulimit -S -d ${Math.ceil(own.memoryLimitBytes / 1024)}; ` : "";
    const life = await HubLife.start(
      { ...launch, command: limit + launch.command },
      {
        ...own,
        ...this.surroundingsOf(own, launch),
        relay,
        fifos: this.fifos,
        drain: async () => this.devLog?.drain(),
      },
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

  /** Its tracer ends by itself, with the last of its processes. */
  trace(life: number): Socket {
    return new HelperProcess(tracerCommand(this.running(life).root)).line;
  }

  execWhileDown(node: string, launch: Launch, timeoutMs: number): Promise<ExecResult> {
    const own = this.nodeOf(node);
    return execWithoutLife(launch, timeoutMs, {
      ...own,
      ...this.surroundingsOf(own, launch),
      fifos: this.fifos,
    });
  }

  async rest(life: number, timeoutMs: number): Promise<void> {
    await this.lives.get(life)?.rest(timeoutMs);
  }

  async mark(life: number, marker: string, isLast: boolean): Promise<void> {
    const { relay } = this.running(life);
    await this.devLog?.drain();
    relay.mark(marker, isLast);
  }

  cut(node: string, ips: readonly string[]): Promise<void> {
    return this.nodeOf(node).site.cut(ips);
  }

  async planWire(plan: WirePlan): Promise<void> {
    this.wire ??= Wire.open(this.network.ip, "departures");
    (await this.wire).plan(plan);
  }

  async countStruck(by: "cuts" | "impairments"): Promise<number> {
    if (by === "impairments") return (await this.wire)?.struck ?? 0;
    return [...this.nodes.values()].reduce((sum, { site }) => sum + site.countCut(), this.cutEarlier);
  }

  joinWire(node: string, peers: WirePeers): Promise<void> {
    return this.nodeOf(node).site.joinWire(peers);
  }

  runScript(node: string, script: string, inNetwork: boolean): Promise<string> {
    return inNetwork ? this.nodeOf(node).site.run(script) : runTool(["sh", "-c", script]);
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
    this.cutEarlier += site.countCut();
    await this.devLog?.close(node);
    await this.followers.get(node)?.close();
    this.followers.delete(node);
    await folders.remove();
  }

  async close(): Promise<void> {
    // Nothing then waits for a disk.
    await this.disks?.kill();
    await Promise.allSettled(
      [...this.lives.values()].map((life) => life.signal("SIGKILL").then(() => life.exited)),
    );
    await this.network.close().catch(() => {});
    await Promise.allSettled([...this.nodes.values()].map(({ folders }) => folders.remove()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A server that runs by itself is meant to find the machine as its user does. */
  private hasOwnTmp({ spec }: HubNode): boolean {
    return this.hasOwnDev && !spec.standalone;
  }

  private surroundingsOf(own: HubNode, launch: Launch): Pick<Provisions, "env" | "mounts"> {
    const { spec, folders } = own;
    if (spec.standalone) return { env: { ...process.env, ...launch.env }, mounts: [] };
    const env = {
      ...inheritedVariables(),
      ...(spec.user && loginVariables(spec.user, folders.dir)),
      ...(!this.hasOwnDev && { TMPDIR: ownTmp(folders.spare) }),
      ...launch.env,
    };
    const mentions = [
      launch.command,
      folders.dir,
      spec.here,
      process.execPath,
      packageFile("."),
      ...Object.values(env),
    ].join(" ");
    const log = this.devLog ? [[join(folders.spare, LOG_SOCKET), "/dev/log"] as const] : [];
    return { env, mounts: [...log, ...(this.hasOwnDev ? temporaryMounts(folders.spare, mentions) : [])] };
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
