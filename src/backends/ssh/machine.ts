import { posix } from "node:path";
import type { Duplex } from "node:stream";
import pLimit from "p-limit";
import { HarnessError } from "../../base/errors.js";
import type { ExecResult, Launch, Life, Machine, MachineSpec, NextMarker, NodeFile } from "../backend.js";
import type { Account } from "../linux/account.js";
import { accountScript, loginVariables, noSuchUser, parseAccount } from "../linux/account.js";
import { FileFollower } from "../linux/log-files/follower.js";
import { formatOutputTag } from "../linux/output-tag.js";
import { ownPorts } from "../linux/own-ports.js";
import { ShellPool } from "../linux/shell-pool.js";
import { HERE, hostCall, nodeFolders } from "./claim.js";
import { type Connection, SLOW_CHORE_LIMIT_MS } from "./connection.js";
import { dialFrom } from "./dial.js";
import type { Network } from "./faults/network.js";
import { Throttle } from "./faults/throttle.js";
import { foldersChange } from "./folders.js";
import type { Host, SshRun } from "./host.js";
import { SshLife } from "./life.js";
import type { Setting } from "./life-script.js";
import { asNodeUser, enter, needsRoot } from "./life-script.js";
import { logSourceOf } from "./logs/log-sources.js";
import { remoteFiles } from "./logs/remote-files.js";
import { SystemLog } from "./logs/system-log.js";
import { fetchFiles, sendFolder } from "./transfer.js";
import { takeUnits, unitEnvironment } from "./unit.js";

export interface SharedParts {
  readonly run: SshRun;
  readonly network: Network;
  /** The members by name. A machine takes itself out when it is removed. */
  readonly machines: Map<string, SshMachine>;
}

/** A node on the host that it has to itself. */
export class SshMachine implements Machine {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir: string;
  readonly spare: string;
  readonly here = HERE;
  private setting: Setting;
  private readonly throttle: Throttle;
  private readonly visits = pLimit(1);
  /** Its lasting connections to the log. */
  private readonly streams: Duplex[] = [];
  private systemLog: SystemLog | undefined;
  private follower: FileFollower | undefined;

  constructor(
    readonly host: Host,
    private readonly spec: MachineSpec,
    private readonly around: SharedParts,
  ) {
    ({ dir: this.dir, spare: this.spare } = nodeFolders(spec.name));
    this.ip = host.facts.ip;
    this.ports = ownPorts(spec);
    this.setting = { node: spec.name, host: host.facts, claim: around.run.claim, units: spec.units ?? [] };
    this.throttle = new Throttle(this.setting);
  }

  get sparedPorts(): readonly number[] {
    return this.around.network.sshPorts;
  }

  async setUp(diskBytes: number | undefined): Promise<void> {
    const { host, spec } = this;
    const { run } = this.around;
    const connection = await host.connection;
    const setting = { ...this.setting, account: await this.findAccount(connection) };
    this.setting = setting;
    await connection.change("make the node's folders", foldersChange(setting, diskBytes));
    if (run.site.needsHere && !host.hasHere) await sendFolder(connection, spec.here, run.signal);
    if (setting.account) await connection.run("open the copy to the node's user", `chmod -R go+rX ${HERE}`);
    host.hasHere = true;
    if (logSourceOf(host.facts)) this.systemLog = new SystemLog(run, host, setting, this.connectLog());
    await this.fit(connection);
    host.refit = (next) => this.fit(next);
  }

  async start(launch: Launch, hello: string): Promise<Life> {
    const { host, setting } = this;
    const connection = await host.connection;
    if (setting.units.length > 0) await connection.run("set the variables", unitEnvironment(launch.env));
    return SshLife.start(
      { run: this.around.run, host, connection, setting },
      { ...launch, env: this.variablesOf(launch), command: `echo ${hello}; ${launch.command}` },
      () => this.throttle.confine(connection),
    );
  }

  async execWhileDown(launch: Launch, timeoutMs: number): Promise<ExecResult> {
    const [connection, { setting }] = [await this.host.connection, this];
    const shells = new ShellPool(() =>
      connection.openShell(needsRoot(setting), enter(setting, this.variablesOf(launch)), asNodeUser(setting)),
    );
    // They take the session that a life would have, so there is room for one at a time.
    return this.visits(() =>
      shells
        .exec(launch.command, timeoutMs)
        .finally(() => Promise.all(shells.release().map((shell) => shell.kill()))),
    );
  }

  /** What had not left a host that lost its power is lost with it. */
  async mark(next: NextMarker, lifeIsOver: boolean): Promise<void> {
    if (this.host.isCycling) return;
    const connection = await this.host.connection;
    await Promise.all([this.systemLog?.mark(connection, next()), this.follower?.mark(next(), lifeIsOver)]);
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.around.network.cut(this.host, ips);
  }

  /** Links are impaired by the hosts' own kernels, as the plan alone says. */
  async joinWire(): Promise<void> {}

  async limitCpu(share: number): Promise<void> {
    await this.throttle.limitCpu(await this.host.connection, share);
  }

  async limitMemory(headroomBytes: number | undefined): Promise<void> {
    await this.throttle.limitMemory(await this.host.connection, headroomBytes);
  }

  async runScript(what: string, script: string): Promise<string> {
    const connection = await this.host.connection;
    const output = await connection.run(`${what} of ${this.spec.name}`, script, SLOW_CHORE_LIMIT_MS);
    await this.commit(connection);
    return output;
  }

  dropConnections(): Promise<void> {
    return this.around.network.forgetClosed(this.host);
  }

  async wipe(): Promise<void> {
    await this.runScript("empty the folder", hostCall("erase", this.dir));
  }

  async dial(port: number, { from, timeoutMs }: { from?: string; timeoutMs: number }): Promise<Duplex> {
    const machine = from === undefined ? this : this.around.machines.get(from);
    if (!machine) throw new HarnessError(`cannot dial from ${from}: it is not a node`);
    return machine.dialOut(this.ip, port, timeoutMs);
  }

  dialInside(port: number, timeoutMs: number): Promise<Duplex> {
    return this.dialOut("127.0.0.1", port, timeoutMs);
  }

  async readFiles(path: string, take: (file: NodeFile) => Promise<void>, signal: AbortSignal): Promise<void> {
    await fetchFiles(await this.host.connection, posix.resolve(this.dir, path), take, signal);
  }

  /** The host is then free for another member. Its units stay stopped until the run ends. */
  async remove(): Promise<void> {
    const connection = await this.host.connection;
    this.host.refit = undefined;
    await this.hangUp();
    for (const stream of this.streams) stream.end();
    await this.cut([]);
    await connection.run(`remove ${this.spec.name}`, hostCall("revert", "node-"), SLOW_CHORE_LIMIT_MS);
    this.around.machines.delete(this.spec.name);
  }

  async hangUp(): Promise<void> {
    const { follower } = this;
    this.follower = undefined;
    await Promise.allSettled([this.systemLog?.hangUp(), follower?.close()]);
  }

  /** Nothing, if the node runs as the login user, as it must where that cannot become root. */
  private async findAccount(connection: Connection): Promise<Account | undefined> {
    const [{ user }, { can, label }] = [this.spec, this.host.facts];
    if (user === undefined || !can.has("root")) return undefined;
    const account = parseAccount(await connection.run("look up the user", accountScript(user)));
    if (!account) throw new HarnessError(noSuchUser(user, label));
    return account;
  }

  private variablesOf({ env }: Launch): Launch["env"] {
    return { ...(this.spec.user && loginVariables(this.spec.user, this.dir)), ...env };
  }

  private connectLog(): Duplex {
    const stream = this.around.run.log.connect(this.ip);
    this.streams.push(stream);
    return stream;
  }

  private async dialOut(ip: string, port: number, timeoutMs: number): Promise<Duplex> {
    const { host } = this;
    if (host.isCycling) throw new HarnessError(`connect to ${ip}:${port}: ${host.facts.label} has no power`);
    return dialFrom(await host.connection, ip, port, timeoutMs);
  }

  /** Sets up what no boot leaves standing. A unit that is enabled has started by itself. */
  private async fit(connection: Connection): Promise<void> {
    const { spec, setting } = this;
    const { run } = this.around;
    await this.hangUp();
    if (setting.units.length > 0)
      await connection.run("stop the units", takeUnits(setting.units), SLOW_CHORE_LIMIT_MS);
    await this.throttle.configureUnits(connection);
    await this.systemLog?.follow(connection);
    const paths = spec.logFiles?.(this) ?? [];
    const tag = formatOutputTag(run.runId, { form: "files", node: spec.name });
    if (paths.length > 0)
      this.follower = await FileFollower.start(this.connectLog(), tag, paths, remoteFiles(connection));
    await this.commit(connection);
  }

  /** What the harness has written must outlast a real loss of power. */
  private async commit(connection: Connection): Promise<void> {
    if (this.host.facts.powerCycle) await connection.run("write to the disk", "sync", SLOW_CHORE_LIMIT_MS);
  }
}
