import type Docker from "dockerode";
import { poll, race, TIMED_OUT } from "../../deadline.js";
import { HarnessError, messageOf } from "../../errors.js";
import { quote } from "../../shell-words.js";
import type { ExecResult, Life, NextMarker } from "../backend.js";
import { EXIT_NEWS_MS, HARNESS_LIMIT_MS } from "../harness-limits.js";
import type { ShellPool } from "../shell-pool.js";
import { call } from "./engine.js";
import { containerShells, ExecGate, hangUp, mustRun } from "./exec.js";
import { meddledWith, signalledSince } from "./meddling.js";
import type { DockerRun } from "./run.js";

/** One run of a node's container. */
export class DockerLife implements Life {
  readonly exited: Promise<number>;
  private readonly shells: ShellPool;
  private readonly gate = new ExecGate();
  private over = false;
  private isSignalled = false;

  constructor(
    private readonly node: string,
    private readonly container: Docker.Container,
    env: string[],
    { docker, closing }: DockerRun,
    startedAt: number,
  ) {
    this.shells = containerShells(container, this.gate, env);
    this.exited = container
      .wait({ abortSignal: closing })
      .then(
        async ({ StatusCode }: { StatusCode: number }) => {
          if (!this.isSignalled && (await signalledSince(docker, [container], startedAt)).length > 0)
            throw meddledWith(`the container of ${node}`);
          return StatusCode;
        },
        (error: unknown) => {
          throw new HarnessError(`lost the Docker engine while it ran ${node}: ${messageOf(error)}`);
        },
      )
      .finally(() => {
        this.over = true;
        hangUp(this.shells);
      });
  }

  terminate(): Promise<void> {
    this.isSignalled = true;
    return this.act("stop", () => this.container.kill({ signal: "SIGTERM" }));
  }

  kill(): Promise<void> {
    this.isSignalled = true;
    return this.act("kill", () => this.container.kill());
  }

  async pause(): Promise<void> {
    await this.gate.shut();
    await this.act("pause", () => this.freeze());
  }

  async resume(): Promise<void> {
    await this.act("resume", () => this.container.unpause());
    this.gate.open();
  }

  exec(command: string, timeoutMs: number): Promise<ExecResult> {
    return this.shells.exec(command, timeoutMs);
  }

  /** The container's first process holds the very pipes that the engine reads. */
  async mark(next: NextMarker): Promise<void> {
    const command = `echo ${quote(next())} >/proc/1/fd/1 && echo ${quote(next())} >/proc/1/fd/2`;
    await mustRun(this.shells, `write to the output of ${this.node}`, command, true);
  }

  /**
   * Under cgroup v1 each thread must get the processor before it is frozen. On a busy machine runc gives up after
   * a fixed number of looks, and thaws the container again.
   */
  private async freeze(): Promise<void> {
    const isFrozen = (): Promise<boolean> =>
      this.container.pause().then(
        () => true,
        (error: unknown) => (messageOf(error).includes("unable to freeze") ? false : Promise.reject(error)),
      );
    if (!(await poll(isFrozen, HARNESS_LIMIT_MS))) throw new Error("its processes would not freeze");
  }

  private async act(verb: string, request: () => Promise<unknown>): Promise<void> {
    if (this.over) return;
    try {
      await call(`${verb} ${this.node}`, request());
    } catch (error) {
      if ((await race(this.exited, EXIT_NEWS_MS)) === TIMED_OUT) throw error;
    }
  }
}
