import { type ChildProcess, spawn } from "node:child_process";
import type { Server } from "node:net";
import { type Deferred, deferred, race, TIMED_OUT, within } from "../../base/deadline.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import { signalIfAlive } from "../../base/proc.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../harness-limits.js";
import { clearHome, noteGroup } from "./home.js";
import type { Hub } from "./hub/hub.js";
import type { HubEvent, HubSettings } from "./hub/settings.js";
import type { HubMessage, HubMethod, HubResult } from "./hub-protocol.js";
import { AWAITING_USERS, IN_NEW_NAMESPACES, mapAllUsers } from "./namespaces.js";

const MAX_STDERR_CHARS = 2000;
const HUB_ENDED = "the local backend's hub process ended";

/** The controller's line to the hub, the process that owns all that the `local` backend creates. */
export class HubClient {
  private readonly child: ChildProcess;
  private readonly calls = new Map<number, Deferred<unknown>>();
  private readonly gone = deferred();
  private lastId = 0;
  private parted = false;
  private isStuck = false;
  private hasEnded = false;

  constructor(
    private readonly settings: HubSettings,
    onEvent: (event: HubEvent) => void,
  ) {
    const hub = [
      process.execPath,
      packageFile("dist/src/backends/local/hub/main.js"),
      JSON.stringify(settings),
    ];
    // The first process of a PID namespace must reap orphans, which a shell does and Node does not.
    const inside = [
      ...(settings.hasAllUsers ? AWAITING_USERS : IN_NEW_NAMESPACES),
      "sh",
      "-c",
      '"$@"; exit $?',
      "sh",
      ...hub,
    ];
    // A SIGHUP to the whole group must reach the hub alone, which cleans up before the rest ends.
    const [program = "", ...args] = settings.namespaces
      ? ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", ...inside]
      : hub;
    // Detached, so that Ctrl-C reaches the controller alone.
    const handshake = settings.hasAllUsers ? "pipe" : "ignore";
    this.child = spawn(program, args, { detached: true, stdio: [handshake, handshake, "pipe", "ipc"] });
    let stderr = "";
    this.child.stderr?.on("data", (chunk: Buffer) => {
      stderr = (stderr + chunk.toString()).slice(-MAX_STDERR_CHARS);
    });
    this.child.stdout?.once("data", () => {
      try {
        mapAllUsers(this.pid);
        this.child.stdin?.write("\n");
      } catch (error) {
        stderr = `as its users could not be mapped: ${messageOf(error)}`;
      }
      this.child.stdin?.on("error", () => {}).end();
    });
    this.child.on("message", (message: HubMessage, handle) => {
      if (message.type === "result") this.calls.get(message.id)?.resolve(handle ?? message.value);
      else if (message.type === "error")
        this.calls.get(message.id)?.reject(new HarnessError(message.message));
      else onEvent(message);
    });
    const ended = (): void => {
      this.hasEnded = true;
      const message = `${HUB_ENDED} ${stderr}`.trim();
      for (const call of this.calls.values()) call.reject(new HarnessError(message));
      if (!this.parted) onEvent({ type: "trouble", message });
      this.gone.resolve();
    };
    this.child.on("exit", ended).on("error", ended);
  }

  /** The outermost process, which is inside the hub's user and mount namespaces. */
  get pid(): number {
    return this.child.pid ?? 0;
  }

  /** Through it, files are seen as the hub sees them. */
  get root(): string {
    return this.settings.namespaces ? `/proc/${this.pid}/root` : "";
  }

  async open(): Promise<Server> {
    const server = await this.call("open");
    noteGroup(this.settings.home, this.pid);
    return server;
  }

  async ping(): Promise<void> {
    if ((await race(this.call("ping"), PING_LIMIT_MS)) === TIMED_OUT) {
      this.isStuck = true;
      throw new HarnessError("the local backend's hub process stopped answering");
    }
  }

  call<M extends HubMethod>(method: M, ...args: Parameters<Hub[M]>): Promise<HubResult<M>> {
    return this.callWaiting(0, method, ...args);
  }

  /** For a call that may rightly take `waitMs` on top of the hub's own work. */
  async callWaiting<M extends HubMethod>(
    waitMs: number,
    method: M,
    ...args: Parameters<Hub[M]>
  ): Promise<HubResult<M>> {
    // The channel may still take a message that nobody will read.
    if (this.hasEnded) throw new HarnessError(HUB_ENDED);
    const id = ++this.lastId;
    const call = deferred<unknown>();
    this.calls.set(id, call);
    this.child.send({ id, method, args }, (error) => {
      if (error) call.reject(new HarnessError(HUB_ENDED));
    });
    try {
      return (await within(call.promise, waitMs + HARNESS_LIMIT_MS, `the hub's ${method}`)) as HubResult<M>;
    } finally {
      this.calls.delete(id);
    }
  }

  /** Hanging up is the order to clean up, so the controller's death has the same effect. */
  async close(): Promise<void> {
    this.hangUp();
    if ((await race(this.gone.promise, this.isStuck ? 0 : HARNESS_LIMIT_MS)) === TIMED_OUT)
      signalIfAlive(-this.pid, "SIGKILL");
    await within(this.gone.promise, HARNESS_LIMIT_MS, "removing the local nodes");
    await clearHome(this.settings.home);
  }

  async keep(): Promise<void> {
    await this.call("keep");
    this.hangUp();
    this.child.stderr?.destroy();
    this.child.unref();
  }

  private hangUp(): void {
    this.parted = true;
    if (this.child.connected) this.child.disconnect();
  }
}
