import { hostname } from "node:os";
import { join } from "node:path";
import { poll } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { identify } from "../../base/process-identity.js";
import type { BackendHost } from "../backend.js";
import { visit } from "../linux/ssh.js";
import { type Change, type Claim, hostCall, IF_OURS, whileHeld } from "./claim.js";
import { Connection } from "./connection.js";
import { runPowerCycle } from "./faults/power.js";
import { takeScript } from "./host-script.js";
import { type LogPort, listenAt } from "./logs/log-port.js";
import { type HostRecord, release, removeRecord, writeRecord } from "./record.js";
import type { SshSite } from "./site.js";
import { BOOT_NAME, loginCommand, type Surveyed } from "./survey.js";

/** What all hosts of one cluster share. */
export interface SshRun extends BackendHost {
  readonly site: SshSite;
  readonly claim: Claim;
  readonly log: LogPort;
}

/** What frees a host by hand. */
export function undoCommand({ login, can }: Surveyed): string {
  return `${loginCommand(login)} ${can.has("sudo") ? "sudo " : ""}${hostCall("undo")}`;
}

function ownerText(runId: string): string {
  return `the run ${runId} of ${process.env.USER ?? `user ${process.getuid?.()}`} on ${hostname()}`;
}

/** A machine that the run holds, from one of its boots to the next. */
export class Host {
  /** While its power is being cycled, it owes no answer. */
  isCycling = false;
  /** Puts back what its node needs after a boot. */
  refit: ((connection: Connection) => Promise<void>) | undefined;
  /** Whether it has the description's folder. */
  hasHere = false;
  readonly folder: string;
  private current: Promise<Connection>;
  private boot: string;
  private readonly record: HostRecord;
  /** What has to be done again after a boot, by name. */
  private readonly standing = new Map<string, Change>();
  private syslogPort: number | undefined;
  private stopListening: (() => void) | undefined;
  private isReleased = false;

  constructor(
    readonly facts: Surveyed,
    private readonly run: SshRun,
  ) {
    const { label, login, can, boot } = facts;
    const { runId, claim } = run;
    const held = { host: label, config: login.config, withSudo: can.has("sudo") };
    this.record = { format: 1, runId, owner: identify(), claim: claim.id, ...held };
    this.folder = writeRecord(this.record);
    this.boot = boot;
    this.current = this.connect(takeScript(claim, ownerText(runId), undoCommand(facts)));
  }

  /** Waits for a boot that is under way. */
  get connection(): Promise<Connection> {
    return this.current;
  }

  /** Makes a change that lasts through a power cycle, unless it is in force already. */
  async impose(what: string, change: Change): Promise<void> {
    const connection = await this.current;
    if (this.standing.get(change.name)?.script === change.script) return;
    this.standing.delete(change.name);
    await connection.change(what, change);
    this.standing.set(change.name, change);
  }

  hasImposed(name: string): boolean {
    return this.standing.has(name);
  }

  /** Leads this port of the host's loopback to the run's log, for a node's own forwarder. */
  async openSyslog(port: number): Promise<void> {
    const path = join(this.folder, "syslog");
    this.stopListening ??= await listenAt(path, (socket) => socket.pipe(this.run.log.connect(this.facts.ip)));
    await (await this.current).forward(port, path);
    this.syslogPort = port;
  }

  /** Resolves when the host is back. `onOff` hears when all that ran there is surely gone. */
  async cyclePower(command: string, onOff: () => void): Promise<void> {
    const old = await this.current;
    this.isCycling = true;
    const cycle = async (): Promise<Connection> => {
      await runPowerCycle(this.facts.label, command, this.run.site.bootLimitMs);
      old.end("its power was cut");
      onOff();
      return this.comeBack();
    };
    this.current = cycle().catch(async (error: Error) => {
      this.run.onTrouble(error);
      await old.finish();
      throw error;
    });
    await this.current.finally(() => {
      this.isCycling = false;
    });
  }

  /** Undoes everything. If that fails, it can be tried again. */
  async release(): Promise<void> {
    if (this.isReleased) return;
    const connection = await this.current.catch(() => undefined);
    this.stopListening?.();
    if (await connection?.finish()) removeRecord(this.folder);
    else await release(this.folder, this.record);
    this.isReleased = true;
  }

  /** Leaves the host as it is, and no longer on a lease. */
  async keep(): Promise<void> {
    const connection = await this.current;
    this.stopListening?.();
    // Its syslog daemon would queue lines for a controller that has gone.
    await connection.run("end the forwarding", hostCall("revert", "node-rsyslog"));
    await connection.ask("keep").finally(() => connection.end("the run is over"));
  }

  private async connect(opening: string): Promise<Connection> {
    const { facts, run } = this;
    const connection = await Connection.open(facts, run.claim, this.folder, opening).catch((error) => {
      throw new HarnessError(`cannot take ${facts.label}: ${messageOf(error)}`);
    });
    void connection.lost.then((error) => this.isCycling || run.onTrouble(error));
    return connection;
  }

  private async comeBack(): Promise<Connection> {
    const { label, login } = this.facts;
    const { site, claim, signal } = this.run;
    let [boot, why] = ["", ""];
    const answers = async (): Promise<boolean> => {
      const said = await visit(login, "ssh", `echo; echo boot=${BOOT_NAME}`).catch((error: Error) => {
        why = error.message;
      });
      boot = /^boot=(.+)$/m.exec(said ?? "")?.[1] ?? "";
      return boot !== "";
    };
    if (!(await poll(answers, site.bootLimitMs, signal)))
      throw new HarnessError(`${label} was not back in ${formatDuration(site.bootLimitMs)}: ${why}`);
    if (boot === this.boot)
      throw new HarnessError(`the powerCycle of ${label} ended, but the host has not lost its power`);
    this.boot = boot;
    const connection = await this.connect(`${whileHeld(claim)}\n${IF_OURS}`);
    try {
      for (const change of this.standing.values()) await connection.change("restore the faults", change);
      if (this.syslogPort) await connection.forward(this.syslogPort, join(this.folder, "syslog"));
      await this.refit?.(connection);
    } catch (error) {
      await connection.finish();
      throw error;
    }
    return connection;
  }
}
