import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { poll } from "../../../base/deadline.js";
import { formatDuration } from "../../../base/duration.js";
import { HarnessError } from "../../../base/errors.js";
import { HARNESS_LIMIT_MS } from "../../harness-limits.js";
import { brokenConnection } from "../../linux/output-tag.js";
import { type Connection, SLOW_CHORE_LIMIT_MS } from "../connection.js";
import type { Host, SshRun } from "../host.js";
import type { Setting } from "../life-script.js";
import { frameEntry, isOfNode, parseEntry } from "./log-entry.js";
import { listenAt } from "./log-port.js";
import { FOLLOW_JOURNAL, logSourceOf, rsyslogChange } from "./log-sources.js";

/** Forwards what a node sends to its host's journal or syslog. */
export class SystemLog {
  /** The program that our markers are logged by. */
  private readonly marking = `monkey-${randomBytes(6).toString("hex")}`;
  private stop: (() => unknown) | undefined;
  private isProved = false;

  constructor(
    private readonly run: SshRun,
    private readonly host: Host,
    private readonly setting: Setting,
    private readonly log: Writable,
  ) {}

  /** Sets the forwarding up, anew after each boot, and resolves once a marker has come through it. */
  async follow(connection: Connection): Promise<void> {
    await this.hangUp();
    const source = logSourceOf(this.host.facts);
    await (source === "journal" ? this.followJournal(connection) : this.followRsyslog(connection));
    // One that is sent before the reader is in place is lost, so they are sent until one arrives.
    const isProved = async (): Promise<boolean> => {
      if (!this.isProved)
        await connection.run("write to the system log", `logger -t ${this.marking} proof || :`);
      return this.isProved;
    };
    if (await poll(isProved, HARNESS_LIMIT_MS)) return;
    throw new HarnessError(
      `the ${source} of ${this.host.facts.label} cannot be forwarded: a marker did not arrive in ${formatDuration(HARNESS_LIMIT_MS)}`,
    );
  }

  /** A unit's output reaches the journal by another socket than the marker, so it is waited for. */
  async mark(connection: Connection, marker: string): Promise<void> {
    const catchUp = this.setting.units.length > 0 ? "journalctl --sync && " : "";
    await connection.run("write to the system log", `${catchUp}logger --id -t ${this.marking} ${marker}`);
  }

  async hangUp(): Promise<void> {
    const { stop } = this;
    [this.stop, this.isProved] = [undefined, false];
    await stop?.();
  }

  private async followJournal(connection: Connection): Promise<void> {
    const shell = await connection.openShell(true, "cd /");
    this.stop = shell.kill;
    this.read(shell.stdout, connection);
    shell.stdin.write(`exec ${FOLLOW_JOURNAL}\n`);
  }

  private async followRsyslog(connection: Connection): Promise<void> {
    // A forward cannot be made twice to one socket, and this host may get another node.
    const path = join(this.host.folder, randomBytes(4).toString("hex"));
    this.stop = await listenAt(path, (socket) => this.read(socket, connection));
    const change = rsyslogChange(await connection.forward(0, path));
    await connection.change("forward syslog", change, SLOW_CHORE_LIMIT_MS);
  }

  private read(input: Readable, connection: Connection): void {
    const { stop, setting } = this;
    input.on("close", () => {
      if (this.stop === stop && this.isProved && !this.host.isCycling && !connection.isOver)
        this.run.onTrouble(new HarnessError(brokenConnection(`${setting.node} on ${setting.host.label}`)));
    });
    createInterface({ input })
      .on("error", () => {})
      .on("line", (line) => {
        const entry = parseEntry(line);
        if (!entry || !this.log.writable) return;
        const isOurs = entry.program === this.marking;
        if (isOurs && entry.message.toString() === "proof") this.isProved = true;
        else if (isOurs || (this.isProved && isOfNode(entry, setting.units, setting.host.loginUnit)))
          this.log.write(frameEntry(entry));
      });
  }
}
