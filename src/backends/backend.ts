import type { Server } from "node:net";
import type { Duplex, Readable } from "node:stream";
import type { UdpSender } from "../log/syslog/udp-listener.js";
import type { Pipes } from "./linux/clock/tracer.js";
import type { Disk } from "./linux/disk/client.js";
import type { DiskModel } from "./linux/disk/terms.js";
import type { WirePlan } from "./linux/wire/link.js";
import type { WirePeers } from "./linux/wire/plumbing.js";

/** What a test may need of a backend. With `downtime`, a node that has ended stays down until it is started. */
export type Capability =
  | ("stops" | "kills" | "pauses" | "downtime" | "ownFolder")
  | ("cuts" | "loss" | "delay" | "bandwidth" | "resets")
  | ("processes" | "cpuLimit" | "memoryLimit" | "ownDisk" | "diskFaults" | "clockShifts");

/** The capabilities that a backend does not have here, each with the reason. */
export type Lacks = Readonly<Partial<Record<Capability, string>>>;

/** What a backend logs for a node once the platform's own readiness probe has said yes. */
export const READINESS = { program: "fuzzy-monkey", line: "pod ready" };

/** A slow node gets its share of the processor anew in each such period. */
export const CPU_PERIOD_MS = 40;

/** An image to build, with what `docker build` would be told. Its paths are absolute. */
export interface Build {
  readonly dockerfile: string;
  readonly context: string;
  readonly target?: string;
  readonly args?: Readonly<Record<string, string>>;
  readonly platform?: string;
  readonly secrets?: Readonly<Record<string, string>>;
  readonly flags?: readonly string[];
}

export type Image = string | { readonly name: string; readonly platform?: string } | Build;

export function isBuild(image: Image | undefined): image is Build {
  return typeof image === "object" && "dockerfile" in image;
}

/** A command that runs to its end in an image of its own. */
export interface Job {
  readonly image: Image;
  readonly command: string;
  readonly volumes: readonly Volume[];
  readonly timeoutMs: number;
}

/** A place to run nodes. Every backend passes the conformance suite in `test/backends`. */
export interface Backend {
  /** It may grow as machines are added, where only trying tells. */
  readonly lacks: Lacks;
  /** Why what nodes write to `/dev/log` is not read here, if it is not. */
  readonly whyNoDevLog?: string;
  /** Whether the kernel is known to put core files where nobody looks for them. */
  readonly losesCores?: boolean;
  /** Creates the run's network and the log port on it. `close` is due even if this fails. */
  open(host: BackendHost): Promise<LogEndpoint>;
  add(spec: MachineSpec): Promise<Machine>;
  /** Tells the wire what to do with the packets that machines divert to it. */
  planWire(plan: WirePlan): Promise<void>;
  /** How many packets have been dropped by cuts so far, or dropped or delayed by impairments. It never goes down. */
  countStruck(by: "cuts" | "impairments"): Promise<number>;
  /** Rejects, in words that name what is wrong, unless the backend answers in good time. */
  ping(): Promise<void>;
  /** Rejects if anything that it made for its own use has been taken away. */
  inspect(): Promise<void>;
  /** Removes all that was created. If that fails, it can be tried again. */
  close(): Promise<void>;
  /** Instead of `close`: leaves all standing, and says how to enter a node and how to remove it all. */
  keep(): Promise<readonly string[]>;
}

/** What a backend gets from the run that it serves. */
export interface BackendHost {
  /** Unique to the run. It names and labels what the backend creates. */
  readonly runId: string;
  readonly signal: AbortSignal;
  onUdp(sender: UdpSender): void;
  /** The backend itself broke down. */
  onTrouble(error: Error): void;
  /** Something that takes a while, which the user should hear of. */
  onProgress(text: string): void;
}

export type ProgressListener = Pick<BackendHost, "signal" | "onProgress">;

export interface LogEndpoint {
  readonly server: Server;
  /** Where nodes reach the server. */
  readonly ip: string;
  readonly port: number;
}

/** A folder of the node's own or, with `source`, a read-only file or folder of the controller's machine. */
export interface Volume {
  readonly source?: string;
  readonly target: string;
  /** It holds a copy of the source, or nothing, and belongs to the node's user. */
  readonly isCopy?: boolean;
}

export interface MachineSpec {
  readonly name: string;
  /** From 1, and never used twice in a run. */
  readonly index: number;
  readonly portCount: number;
  /** The description's folder on the controller's machine. */
  readonly here: string;
  readonly image?: Image;
  /** More names by which the nodes know it. */
  readonly aliases?: readonly string[];
  readonly volumes?: readonly Volume[];
  /** Who runs its commands, as `USER[:GROUP]`. Its folder belongs to that user. */
  readonly user?: string;
  /** Whether its programs may change its own network, as by adding an address. */
  readonly netAdmin?: boolean;
  /** Makes the node's folder a file system of this size, which can be filled without harm. */
  readonly diskBytes?: number;
  /** Makes it a file system that knows what has been synced, unless the backend lacks `diskFaults`. */
  readonly diskModel?: DiskModel;
  /** Whether the node runs a syslog daemon of its own, which needs `/dev/log` to itself. */
  readonly ownSyslog?: boolean;
  /** The systemd services that the node is. */
  readonly units?: readonly string[];
  /** A server that runs by itself: its host is called `localhost`, and where it can it sees itself as `nobody`. */
  readonly standalone?: boolean;
  /** The paths of the files that each `Launch` may have. */
  readonly outsideFiles?: readonly string[];
  /** The files in the node whose new lines are part of its log, once its folders are known. */
  logFiles?(folders: Pick<Placement, "dir" | "here">): readonly string[];
}

/** Where a node is, as it sees things itself. */
export interface Placement {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir: string;
  readonly here: string;
}

/** Gives out a marker to send down one log stream. The controller waits for each that it gave out. */
export type NextMarker = () => string;

/** What a node keeps from one life to the next: its address, its folder and its cuts. */
export interface Machine extends Placement {
  /** A folder beside the node's own, for what the harness keeps there. */
  readonly spare: string;
  readonly disk?: Disk;
  /** Ports whose connections the harness itself needs, and which no fault may touch. */
  readonly sparedPorts?: readonly number[];
  /** Where the platform has a check of its own: whether that objects now, and how long it may take to notice a change. */
  readonly readiness?: { isUnmet(): boolean; readonly lagMs: number };
  /** Starts a life. Its output opens with the marker `hello`, and its log connection closes when it ends. */
  start(launch: Launch, hello: string): Promise<Life>;
  /** Sends a marker down each log stream that outlasts a life. */
  mark(next: NextMarker, lifeIsOver: boolean): Promise<void>;
  /** From now on, silently drops all traffic with these addresses, and with no others. */
  cut(ips: readonly string[]): Promise<void>;
  /** Readies it to receive from the wire and diverts there its share of the packets on these links. */
  joinWire(peers: WirePeers): Promise<void>;

  /** Holds this life and later ones to a share of a processor's time. 1 lifts the limit. */
  limitCpu(share: number): Promise<void>;
  /** Holds this life and later ones to so much memory more than it uses now. Without a figure, the limit is lifted. */
  limitMemory(headroomBytes: number | undefined): Promise<void>;

  /** Runs a script of the harness's own that sees `dir` and `spare`, whether or not the node runs. */
  runScript(what: string, script: string, options?: { readonly inNetwork?: boolean }): Promise<string>;
  /** Forgets the last life's connections, as a machine does that lost power. */
  dropConnections(): Promise<void>;
  /** Empties the node's folder, between lives. */
  wipe(): Promise<void>;
  /** Connects to a port: past every cut, or with `from`, as the node of that name would. */
  dial(port: number, options: { readonly from?: string; readonly timeoutMs: number }): Promise<Duplex>;
  /** Connects to a port on the node's own loopback, as a program beside it would. */
  dialInside(port: number, timeoutMs: number): Promise<Duplex>;
  /** The shell line that an image runs when it is given none. */
  commandOf?(image: Image): Promise<string>;
  /** Runs a job on the node's network, where it sees `dir` and `here` too. */
  runJob?(job: Job): Promise<ExecResult>;
  /** Runs a command where a life has ended and the machine has stayed up. It sees the node's network and folder. */
  execWhileDown(launch: Launch, timeoutMs: number): Promise<ExecResult>;
  /** Hands over each regular file at or below a path, whether or not the node runs. A path that is absent has none. */
  readFiles(path: string, take: (file: NodeFile) => Promise<void>, signal: AbortSignal): Promise<void>;
  remove(): Promise<void>;
}

export interface NodeFile {
  /** Absolute, as the node sees it. */
  readonly path: string;
  readonly size: number;
  /** It can be called once, and only until the file has been taken. */
  open(): Readable;
}

export interface Launch {
  /** For `sh -c`. */
  readonly command: string;
  readonly env: Readonly<Record<string, string>>;
  /** Instead of the machine's own. */
  readonly image?: Image;
  /** Files that this life finds in place, in base64 by their absolute paths. */
  readonly files?: Readonly<Record<string, string>>;
}

/** One start of a node: its command, and every process that comes of it. */
export interface Life {
  /** The exit status as a shell gives it, 128 plus the number for a signal. By then no process is left. */
  readonly exited: Promise<number>;
  /** Where `/proc` shows other processes too: the session that this life's are in. */
  readonly session?: number;
  /** Or a command that prints the ids of this life's processes. */
  readonly pids?: string;
  /** Whether process 1 is the node's own. Otherwise it is the harness's. */
  readonly isFirstOwn?: boolean;
  /** Sends SIGTERM to the process group of its command. Like the three below, it does nothing to a life that is over. */
  terminate(): Promise<void>;
  kill(): Promise<void>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Where the machine's real power can be cut: ends the life so, and resolves once the machine is back. */
  cutPower?(): Promise<void>;
  /** Where the node is not the run's to end: lets go of it as it is. `exited` then resolves. */
  release?(): Promise<void>;
  /** Whether this exit can be the platform's way with a node that does not answer. */
  isFencing?(status: number): boolean;
  /** If it did not end by itself, but by the hand of a third party. */
  readonly whyTakenAway?: string | undefined;
  exec(command: string, timeoutMs: number): Promise<ExecResult>;
  /** Starts the tracer that shifts the clocks of its processes, where that can see them and may trace them. */
  trace(): Promise<Pipes>;
  /** Where that can be seen: waits, for at most so long, until none of its threads has work to do. */
  rest?(timeoutMs: number): Promise<void>;
  /** Sends a marker down each of this life's log streams. With `isLast`, a line that has no end yet goes before it. */
  mark(next: NextMarker, isLast?: boolean): Promise<void>;
}

export interface ExecResult {
  /** The exit status, or why there is none. */
  readonly status: number | "timeout" | "too much output";
  readonly stdout: string;
  readonly stderr: string;
}
