import { rmSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Deferred, deferred, race, within } from "../../base/deadline.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../harness-limits.js";
import { type Shell, ShellPool } from "../linux/shell-pool.js";
import { controlArguments, runSsh, shellArguments, socketFlag } from "../linux/ssh.js";
import type { Change, Claim } from "./claim.js";
import { changeScript, hostCall, TAG_FUNCTION, TOOL_PATH, whileHeld } from "./claim.js";
import { greet, Session } from "./session.js";
import type { Surveyed } from "./survey.js";

const BEAT_GAP_MS = 1000;
/** Stopping a service can take systemd 90 s. */
export const SLOW_CHORE_LIMIT_MS = 120_000;
// Status 0 says that nothing is left on the host. The controller may be dead by then, so this shell tidies up.
const TIDY_AFTER = 'ssh "$@" && rm -rf "$0"';

/**
 * The one connection to a host, which all sessions share. `sshd` allows ten of them: this one's own, the
 * chores, a life's output, the system log, a transfer of files, and five for commands in the node.
 */
export class Connection {
  readonly socket: string;
  /** Why it ended, if nobody ended it. */
  readonly lost: Promise<HarnessError>;
  /** Why it ended, whoever ended it. */
  readonly ended = deferred<HarnessError>();
  readonly transfers = pLimit(1);
  private readonly turns = pLimit(1);
  private readonly chores = new ShellPool(() => this.openShell(true, `${TOOL_PATH}; umask 022; cd /`));
  private readonly sessions = new Set<Session>();
  private readonly orders: Deferred<void>[] = [];
  private readonly beat = setInterval(() => void this.order("beat").catch(() => {}), BEAT_GAP_MS);
  private ending: HarnessError | undefined;

  /** `opening` runs first, and ends the script if the host is not to be attended. */
  static async open(host: Surveyed, claim: Claim, folder: string, opening: string): Promise<Connection> {
    const socket = join(folder, "s");
    rmSync(socket, { force: true });
    const flags = ["-o", "ControlMaster=yes", ...socketFlag(socket)];
    const master = await Session.open(
      ["sh", "-c", TIDY_AFTER, folder, ...shellArguments(host.login, flags, host.can.has("sudo"))],
      (greeting) => `${opening}\nexec ${hostCall("attend", greeting)}`,
    );
    return new Connection(host, claim, socket, master);
  }

  private constructor(
    readonly host: Surveyed,
    readonly claim: Claim,
    socket: string,
    readonly master: Session,
  ) {
    this.socket = socket;
    // Each order is answered with an empty line.
    master.stdout.on("data", ({ length }: Buffer) => {
      for (const order of this.orders.splice(0, length)) order.resolve();
    });
    this.lost = new Promise((resolve) => {
      void master.closed.then(() => this.ending ?? resolve(this.end(master.complaint)));
    });
  }

  get isOver(): boolean {
    return this.ending !== undefined;
  }

  /** Starts a script with the harness's tag: as root if it is to be and can, or else as the login user. */
  async session(asRoot: boolean, script: (greeting: string) => string): Promise<Session> {
    if (this.ending) throw this.ending;
    const flags = ["-o", "ControlMaster=no", ...socketFlag(this.socket)];
    const session = await Session.open(
      ["ssh", ...shellArguments(this.host.login, flags, asRoot && this.host.can.has("sudo"))],
      (greeting) => `${TAG_FUNCTION}; tag ${this.claim.id}; ${whileHeld(this.claim)}\n${script(greeting)}`,
    ).catch((error: unknown) => {
      throw (
        this.ending ?? new HarnessError(`cannot start a command on ${this.host.label}: ${messageOf(error)}`)
      );
    });
    this.sessions.add(session);
    void session.closed.then(() => this.sessions.delete(session));
    if (this.ending) session.hangUp();
    return session;
  }

  /** A lasting shell, in a process group of its own. */
  async openShell(asRoot: boolean, prelude: string, asUser = ""): Promise<Shell> {
    const session = await this.session(
      asRoot,
      (greeting) => `${prelude}\nexec setsid ${asUser}sh -c ${quote(`${greet(greeting)}; exec sh`)}`,
    );
    const { stdin, stdout, stderr } = session;
    const kill = async (): Promise<void> => {
      if (!session.isOver) await this.ask(`kill ${session.pid}`).catch(() => {});
      session.hangUp();
    };
    return { stdin, stdout, stderr, kill };
  }

  /** Runs a script of the harness's own, as root if it can be. They run one at a time. */
  run(what: string, script: string, limitMs = HARNESS_LIMIT_MS): Promise<string> {
    const failure = (why: string): HarnessError =>
      this.ending ?? new HarnessError(`could not ${what} on ${this.host.label}: ${why}`);
    return this.turns(async () => {
      const { status, stdout, stderr } = await this.chores
        .exec(`${whileHeld(this.claim)}\n${script}`, limitMs)
        .catch((error: unknown) => Promise.reject(failure(messageOf(error))));
      if (status !== 0)
        throw failure(stderr.trim() || (typeof status === "number" ? `status ${status}` : status));
      return stdout;
    });
  }

  async change(what: string, change: Change, limitMs?: number): Promise<void> {
    await this.run(what, changeScript(change), limitMs);
  }

  /** Leads a port on the host's loopback to a socket here. With 0, the host chooses. Returns the port. */
  async forward(port: number, socket: string): Promise<number> {
    const flags = ["-O", "forward", "-R", `127.0.0.1:${port}:${socket}`];
    const chosen = await runSsh(`${this.host.label} forwards no port`, controlArguments(this.socket, flags));
    return port || Number(chosen);
  }

  /** Gives the host an order: `beat`, `keep`, or `kill` and a process group. */
  ask(order: string): Promise<void> {
    return within(this.order(order), PING_LIMIT_MS, `an answer from ${this.host.label}`);
  }

  /** Has the host undo everything. Returns whether it said that it has. */
  async finish(): Promise<boolean> {
    if (this.ending) return false;
    // A host that has fallen silent is not waited for.
    const answers = await this.ask("beat").then(
      () => true,
      () => false,
    );
    this.silence("the run is over");
    this.master.stdin.end();
    const status = answers && (await race(this.master.closed, SLOW_CHORE_LIMIT_MS));
    this.master.hangUp();
    return status === 0;
  }

  /** Ends it from this side, and fails whatever still waits on it. */
  end(why: string): HarnessError {
    const ending = this.silence(why);
    this.master.hangUp();
    return ending;
  }

  private silence(why: string): HarnessError {
    this.ending ??= new HarnessError(`lost the connection to ${this.host.label}: ${why}`);
    this.ended.resolve(this.ending);
    clearInterval(this.beat);
    for (const order of this.orders.splice(0)) order.reject(this.ending);
    for (const session of this.sessions) session.hangUp();
    return this.ending;
  }

  private order(line: string): Promise<void> {
    if (this.ending) return Promise.reject(this.ending);
    const answer = deferred();
    this.orders.push(answer);
    this.master.stdin.write(`${line}\n`);
    return answer.promise;
  }
}
