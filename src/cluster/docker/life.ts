import type Docker from "dockerode";
import { race, TIMED_OUT } from "../../deadline.js";
import { HarnessError, messageOf } from "../../errors.js";
import { quote } from "../../shell-words.js";
import type { ExecResult, Life, NextMarker } from "../backend.js";
import { EXIT_NEWS_MS } from "../harness-limits.js";
import type { ShellPool } from "../shell-pool.js";
import { call, despite } from "./engine.js";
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
    // Under cgroup v1 each thread must get a processor to be frozen. On a busy machine runc gives up, and thaws them.
    await this.act("pause", () => despite(/already paused|unable to freeze/, () => this.container.pause()));
  }

  async resume(): Promise<void> {
    await this.act("resume", () =>
      despite(/is not paused/, async () => this.over || this.container.unpause()),
    );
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

  private async act(verb: string, request: () => Promise<unknown>): Promise<void> {
    if (this.over) return;
    try {
      await call(`${verb} ${this.node}`, request());
    } catch (error) {
      if ((await race(this.exited, EXIT_NEWS_MS)) === TIMED_OUT) throw error;
    }
  }
}
