import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSyslogPort } from "../../../log/udp-listener.js";
import type { ExecResult, Launch, MachineSpec, Placement } from "../../backend.js";
import { connectPaused } from "../../connect.js";
import { FileFollower } from "../../file-follower.js";
import { formatOutputTag } from "../../output-tag.js";
import type { HubEvent, HubSettings } from "../hub-protocol.js";
import { BridgeNetwork } from "./bridge-network.js";
import { HubLife } from "./life.js";
import { LoopbackNetwork } from "./loopback-network.js";
import type { Network, Site } from "./network.js";
import { OutputRelay } from "./output-relay.js";
import type { TreeSignal } from "./process-tree.js";

const CONNECT_LIMIT_MS = 10_000;

/** Owns the `local` backend's network, folders and processes. Its public methods are the controller's calls. */
export class Hub {
  private readonly folder: string;
  private readonly network: Network;
  private readonly sites = new Map<string, Site>();
  private readonly lives = new Map<number, HubLife>();
  private readonly followers = new Map<string, FileFollower>();
  private lastLife = 0;
  private logPort = 0;

  constructor(
    private readonly settings: HubSettings,
    private readonly emit: (event: HubEvent) => void,
    readonly keep: () => void,
  ) {
    this.folder = mkdtempSync(join(tmpdir(), `fuzzy-${settings.runId}-`));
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

  async add(spec: MachineSpec): Promise<Placement> {
    const site = await this.network.add(spec);
    this.sites.set(spec.name, site);
    mkdirSync(this.dirOf(spec.name));
    return { ip: site.ip, ports: site.ports, dir: this.dirOf(spec.name), here: spec.here };
  }

  async follow(node: string, paths: readonly string[]): Promise<void> {
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    this.followers.set(
      node,
      new FileFollower(socket, formatOutputTag(this.settings.runId, { form: "files", node }), paths),
    );
  }

  async markFiles(node: string, marker: string, lifeIsOver: boolean): Promise<void> {
    await this.followers.get(node)?.mark(marker, lifeIsOver);
  }

  /** Returns the number by which the other calls name this life. */
  async start(node: string, launch: Launch, hello: string): Promise<number> {
    const socket = await connectPaused(this.network.ip, this.logPort, CONNECT_LIMIT_MS);
    const tag = formatOutputTag(this.settings.runId, { form: "lines", node });
    const relay = await OutputRelay.open(socket, tag, join(this.folder, `${node}.pipe`));
    relay.mark(hello);
    const life = await HubLife.start(this.siteOf(node), this.dirOf(node), launch, relay);
    const id = ++this.lastLife;
    this.lives.set(id, life);
    void life.exited.then((status) => {
      this.lives.delete(id);
      this.emit({ type: "exit", node, status });
    });
    return id;
  }

  async signal(life: number, signal: TreeSignal): Promise<void> {
    await this.lives.get(life)?.signal(signal);
  }

  async exec(life: number, command: string, timeoutMs: number): Promise<ExecResult> {
    return this.running(life).exec(command, timeoutMs);
  }

  mark(life: number, marker: string): void {
    this.running(life).relay.mark(marker);
  }

  cut(node: string, ips: readonly string[]): Promise<void> {
    return this.siteOf(node).cut(ips);
  }

  dropConnections(node: string): Promise<void> {
    return this.siteOf(node).dropConnections();
  }

  networkFile(node: string): string | undefined {
    return this.sites.get(node)?.networkFile;
  }

  dial(ip: string, port: number, timeoutMs: number): Promise<Socket> {
    return connectPaused(ip, port, timeoutMs);
  }

  wipe(node: string): void {
    rmSync(this.dirOf(node), { recursive: true, force: true });
    mkdirSync(this.dirOf(node));
  }

  async remove(node: string): Promise<void> {
    await this.siteOf(node).remove();
    this.sites.delete(node);
    await this.followers.get(node)?.close();
    this.followers.delete(node);
    rmSync(this.dirOf(node), { recursive: true, force: true });
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.lives.values()].map((life) => life.signal("SIGKILL").then(() => life.exited)),
    );
    await this.network.close().catch(() => {});
    rmSync(this.folder, { recursive: true, force: true });
  }

  private dirOf(node: string): string {
    return join(this.folder, node);
  }

  private siteOf(node: string): Site {
    const site = this.sites.get(node);
    if (!site) throw new Error(`${node} is not a node`);
    return site;
  }

  private running(id: number): HubLife {
    const life = this.lives.get(id);
    if (!life) throw new Error("the node is not running");
    return life;
  }
}
