import type { Duplex } from "node:stream";
import type { ExecResult, FaultKind, Launch, Life, Machine, MachineSpec } from "../backends/backend.js";
import { EXIT_NEWS_MS, HARNESS_LIMIT_MS } from "../backends/harness-limits.js";
import { race, TIMED_OUT, within } from "../base/deadline.js";
import { HarnessError, messageOf } from "../base/errors.js";
import { describeExit } from "../base/exit-status.js";
import type { Gate } from "../base/pending.js";
import type { LogStore } from "../log/store.js";
import type { ActiveFault, Fault, Faults } from "./active-faults.js";
import { clockPrelude } from "./clock.js";
import type { NodeState } from "./cluster-view.js";
import type { StopOrder } from "./graceful-stop.js";
import { stopGracefully } from "./graceful-stop.js";
import type { LogIntake } from "./log-intake.js";
import { NodeLog } from "./node-log.js";

export type NodeAction =
  | (
      | "start"
      | "stop"
      | "kill"
      | "crash"
      | "fence"
      | "pause"
      | "resume"
      | "signal"
      | "join"
      | "leave"
      | "configure"
    )
  | ("isolate" | "sever" | "flap" | "impair" | "reset" | "heal")
  | ("slow" | "squeeze" | "fill-disk" | "shift-clock" | "lose-data" | "corrupt" | "restore");

export interface NodeLaunch extends Launch {
  /** Run in the node to stop it gracefully, before what is left gets SIGTERM. */
  readonly stop?: string;
  readonly statuses?: StopOrder["statuses"];
}

export interface NodeSpec
  extends Pick<MachineSpec, "name" | "index" | "diskBytes" | "ownSyslog" | "logFiles"> {
  readonly role: string;
  /** Asked at every start, so a command can change from one life to the next. */
  launch(node: Node): NodeLaunch | Promise<NodeLaunch>;
}

/** What a node needs of its cluster. */
export interface NodeHome {
  readonly gates: Readonly<Record<"launch" | "stop", Gate>>;
  readonly closing: AbortSignal;
  readonly faults: Faults;
  readonly store: LogStore;
  readonly intake: LogIntake;
  readonly lacks: Readonly<Partial<Record<FaultKind, string>>>;
  /** Called just before each action. */
  acting(node: Node, action: NodeAction): void;
  /** The node exited unasked, or stopped badly. Its log has been read to the end. */
  misbehaved(node: Node, message: string, timedOut?: boolean): void;
  casualty(node: Node): void;
  changed(): void;
  stopped(ms: number, limitMs: number): void;
  trouble(error: Error): void;
}

interface CurrentLife {
  readonly life: Life;
  readonly stop: string | undefined;
  readonly statuses: StopOrder["statuses"];
  /** Resolves with the exit status once the node is down and its log has been read to the end. */
  readonly ended: Promise<number>;
}

/** A member of the cluster: its state as the controller knows it, and the faults that can befall it. */
export class Node {
  readonly name: string;
  readonly index: number;
  readonly role: string;
  /** How often it has been started. */
  life = 0;
  /** Whether this life has logged that it is ready. */
  isReady = false;
  /** Whether it has been asked to go down, and may no longer answer. */
  leaving = false;
  /** When its last graceful stop ended, on the monotonic clock. */
  stopped: Promise<number> | undefined;
  /** When its last life ended, in milliseconds since the epoch. */
  exitedAt = 0;
  /** Whether it has been harmed so that a sound system may exit or log errors. */
  mayFail = false;
  /** Whether its last life was ended by fencing, or by an exit that was allowed. */
  isCasualty = false;
  /** Whether this life started under a clock fault, so that its clock can be moved again. */
  hasShiftableClock = false;
  private knownState: NodeState = "down";
  private readonly log: NodeLog;
  private current: CurrentLife | undefined;
  private starting: Promise<void> | undefined;
  private fencing: Promise<unknown> | undefined;

  constructor(
    private readonly spec: NodeSpec,
    readonly machine: Machine,
    private readonly home: NodeHome,
  ) {
    this.name = spec.name;
    this.index = spec.index;
    this.role = spec.role;
    this.log = new NodeLog(spec.name, machine, home.intake);
  }

  get state(): NodeState {
    return this.knownState;
  }

  private set state(state: NodeState) {
    this.knownState = state;
    this.home.changed();
  }

  get ownSyslog(): boolean {
    return this.spec.ownSyslog === true;
  }

  get logFiles(): readonly string[] {
    return this.spec.logFiles?.(this.machine) ?? [];
  }

  get diskBytes(): number | undefined {
    return this.spec.diskBytes;
  }

  get session(): number | undefined {
    return this.current?.life.session;
  }

  get pids(): string | undefined {
    return this.current?.life.pids;
  }

  /** Resolves once the command runs and its log is connected. It may not be ready yet. */
  async start(): Promise<void> {
    if (this.isCasualty) await this.fencing;
    if (this.state !== "down" || this.starting) throw this.refusal("start");
    this.life++;
    this.isCasualty = false;
    this.isReady = false;
    this.leaving = false;
    this.home.acting(this, "start");
    this.starting = this.launch().finally(() => {
      this.starting = undefined;
    });
    await this.starting;
  }

  async stop(limitMs: number): Promise<Fault> {
    if (this.starting) await this.starting;
    if (this.isCasualty) return this.leaveDown();
    if (this.state === "paused") await this.resume();
    const { life, stop, statuses, ended } = this.begin("stop");
    this.leaving = true;
    const now = (): number => performance.now();
    let askedAt = now();
    this.stopped = ended.then(now, now);
    return this.inject("stop", false, async () => {
      const complaint = await this.home.gates.stop.pass(() => {
        askedAt = now();
        const hasLogged = (): boolean => this.lastLine() !== undefined;
        return stopGracefully(life, { command: stop, limitMs, wasReady: this.isReady, statuses, hasLogged });
      });
      await within(ended, HARNESS_LIMIT_MS, `the end of ${this.name}`);
      if (!complaint) this.home.stopped(now() - askedAt, limitMs);
      else if (!this.mayFail && !this.isCasualty)
        this.home.misbehaved(this, `${this.name} ${complaint.what}`, complaint.timedOut);
    });
  }

  /** SIGKILL. The kernel closes its sockets, so its peers may learn of it at once. */
  async kill(): Promise<Fault> {
    if (this.starting) await this.starting;
    if (this.isCasualty) return this.leaveDown();
    this.begin("kill");
    return this.inject("kill", false, () => this.destroy());
  }

  async crash(): Promise<Fault> {
    if (this.starting) await this.starting;
    if (this.isCasualty) return this.leaveDown();
    this.begin("crash");
    return this.cutPower();
  }

  /** Cuts its power at a peer's request, whatever it is doing. Resolves once it is surely down. */
  async fence(): Promise<void> {
    while (this.starting) await this.starting.catch(() => {});
    if (this.current && !this.isCasualty) {
      this.isCasualty = true;
      this.home.acting(this, "fence");
      this.fencing = this.cutPower().then(() => this.home.casualty(this));
    }
    await this.fencing;
  }

  async pause(): Promise<Fault> {
    if (this.starting) await this.starting;
    if (this.isCasualty) return { kind: "pause", undo: async () => {} };
    if (this.state === "paused") throw this.refusal("pause");
    const { life } = this.begin("pause");
    this.state = "paused";
    return this.inject("pause", false, () => life.pause());
  }

  /** Does nothing unless the node is paused. */
  async resume(): Promise<void> {
    const { current } = this;
    if (this.state !== "paused" || !current) return;
    this.home.acting(this, "resume");
    await current.life.resume();
    if (this.current === current) this.state = "up";
    await this.lift("pause");
  }

  /** Ends the node's life without judging how it went. */
  async destroy(): Promise<void> {
    await this.starting?.catch(() => {});
    const { current } = this;
    if (!current) return;
    this.leaving = true;
    await current.life.kill();
    await within(current.ended, HARNESS_LIMIT_MS, `the end of ${this.name}`);
  }

  async exec(command: string, timeoutMs: number): Promise<ExecResult> {
    const { current } = this;
    if (this.state !== "up" || !current) throw this.refusal("run a command on");
    try {
      return await current.life.exec(command, timeoutMs);
    } catch (error) {
      // If the node died under the command, that is the news, and it must be in first.
      if (this.current === current) await race(current.ended, EXIT_NEWS_MS);
      throw new HarnessError(`cannot run a command on ${this.name}: ${messageOf(error)}`);
    }
  }

  dial(port: number, timeoutMs: number, from?: string): Promise<Duplex> {
    return this.machine.dial(port, { from, timeoutMs });
  }

  /** Resolves once all that the node has written so far is in the log. With `isLast`, so is a line with no end yet. */
  async flush(isLast = false): Promise<void> {
    await this.starting?.catch(() => {});
    const { current } = this;
    // A paused node cannot be asked.
    if (this.state !== "up" || !current) return;
    const marked = this.log.flush(current.life, this.ownSyslog && !this.leaving, isLast);
    try {
      await Promise.race([marked, current.ended]);
    } catch (error) {
      if ((await race(current.ended, EXIT_NEWS_MS)) === TIMED_OUT) throw error;
    }
  }

  /** Loss of power. The network goes first, or the kernel would tell the peers by closing the sockets. */
  private cutPower(): Promise<Fault> {
    const silent = this.home.lacks.partition === undefined;
    this.leaving = true;
    return this.inject("crash", silent, async () => {
      await this.current?.life.cutPower?.();
      await this.destroy();
      if (silent) await this.machine.dropConnections();
    });
  }

  /** The test wants a node down that has gone already. From here on, it is the test's to start. */
  private async leaveDown(): Promise<Fault> {
    await this.fencing;
    await this.current?.ended;
    this.isCasualty = false;
    return this.inject("stop", false);
  }

  private async launch(): Promise<void> {
    await this.lift("stop", "kill", "crash");
    this.hasShiftableClock = this.home.faults.afflicts(this.name, "clock");
    const prelude = this.hasShiftableClock ? await clockPrelude(this.machine) : "";
    const { stop, statuses = [], ...launch } = await this.spec.launch(this);
    const hello = this.home.intake.markers.issue();
    const life = await this.home.gates.launch.pass(() => {
      this.home.closing.throwIfAborted();
      return this.machine.start({ ...launch, command: prelude + launch.command }, hello.text);
    });
    const ended = life.exited.then((status) => this.end(status, hello.arrived));
    ended.catch((error: Error) => this.home.trouble(error));
    this.current = { life, stop, statuses, ended };
    this.state = "up";
    await this.log.awaitMarker(Promise.race([hello.arrived, ended]));
  }

  private async end(status: number, hello: Promise<void>): Promise<number> {
    const asked = this.leaving;
    this.exitedAt = Date.now();
    this.leaving = true;
    if (!asked && this.mayFail) this.isCasualty = true;
    try {
      if ((await race(hello, EXIT_NEWS_MS)) === TIMED_OUT) {
        const cause = this.lastLine() ?? "its log was never connected";
        throw new HarnessError(
          `${this.name} exited with ${describeExit(status)} before its command ran: ${cause}`,
        );
      }
      await this.log.readToEnd();
    } finally {
      this.current = undefined;
      this.state = "down";
    }
    if (!asked && this.isCasualty) this.home.casualty(this);
    else if (!asked) this.home.misbehaved(this, `${this.name} exited unasked, with ${describeExit(status)}`);
    await this.lift("pause");
    return status;
  }

  private lastLine(): string | undefined {
    return this.home.store.tail(this.name).findLast(({ life }) => life === this.life)?.message;
  }

  private begin(action: NodeAction): CurrentLife {
    if (!this.current || this.leaving) throw this.refusal(action);
    this.home.acting(this, action);
    return this.current;
  }

  private async inject(kind: FaultKind, cutsOff: boolean, act?: () => Promise<void>): Promise<Fault> {
    const { faults } = this.home;
    const undo = async (): Promise<void> => {
      if (!faults.active.includes(fault)) return;
      await (kind === "pause" ? this.resume() : this.start());
    };
    const effects = cutsOff
      ? { cuts: (a: string, b: string) => a === this.name || b === this.name }
      : undefined;
    const fault: ActiveFault = { kind, nodes: [this.name], effects, isHeld: kind === "pause", undo };
    await faults.add(fault, act);
    return fault;
  }

  private lift(...kinds: readonly FaultKind[]): Promise<void> {
    return this.home.faults.remove((fault) => kinds.includes(fault.kind) && fault.nodes.includes(this.name));
  }

  private refusal(verb: string): HarnessError {
    const state = this.starting ? "starting" : this.leaving && this.current ? "going down" : this.state;
    return new HarnessError(`cannot ${verb} ${this.name}: it is ${state}`);
  }
}
