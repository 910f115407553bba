import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError, UsageError } from "../../errors.js";
import type { Launch, Life, Machine, MachineSpec, NextMarker } from "../backend.js";
import { connectPaused } from "../connect.js";
import { launchScript } from "../launch-script.js";
import { formatOutputTag } from "../output-tag.js";
import { ownPorts } from "../own-ports.js";
import { call, callUnless, NOT_FOUND, removeContainer } from "./engine.js";
import { DockerLife } from "./life.js";
import { LogFiles } from "./log-files.js";
import type { DockerRun } from "./run.js";
import { DATA_PATH, LAUNCH_PATH, Sidecar, VOLUME_PATH } from "./sidecar.js";

const HERE_PATH = "/monkey-system";

interface Parts {
  readonly image: string;
  readonly volume: Docker.VolumeInspectInfo;
  readonly sidecar: Sidecar;
}

/** A node as a volume, a sidecar, and a container whose files outlast a restart, as a disk would. */
export class DockerMachine implements Machine {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir = DATA_PATH;
  readonly here = HERE_PATH;
  private container: Docker.Container | undefined;
  private containerEnv = "";

  static async create(
    run: DockerRun,
    spec: MachineSpec,
    sidecars: Map<string, Sidecar>,
  ): Promise<DockerMachine> {
    if (!spec.image) throw new UsageError(`${spec.name} has no image, which the docker backend needs`);
    const image = await run.images.provide(spec.image);
    const Name = `${run.id}-${spec.name}`;
    const logFiles = new LogFiles(
      run,
      spec.name,
      spec.logFiles?.({ dir: DATA_PATH, here: HERE_PATH }) ?? [],
      DATA_PATH,
    );
    for (const name of [Name, ...logFiles.volumes]) {
      await call(
        `create a volume of ${spec.name}`,
        run.docker.createVolume({ Name: name, Labels: run.labels }),
      );
    }
    const volume = await call(`inspect the volume of ${spec.name}`, run.docker.getVolume(Name).inspect());
    const sidecar = await Sidecar.start(run, spec.name, Name, logFiles);
    sidecars.set(spec.name, sidecar);
    return new DockerMachine(run, spec, { image, volume, sidecar }, sidecars);
  }

  private constructor(
    private readonly run: DockerRun,
    private readonly spec: MachineSpec,
    private readonly parts: Parts,
    private readonly sidecars: Map<string, Sidecar>,
  ) {
    this.ip = parts.sidecar.ip;
    this.ports = ownPorts(spec);
  }

  async start(launch: Launch, hello: string): Promise<Life> {
    const { name } = this.spec;
    const env = Object.entries(launch.env).map((pair) => pair.join("="));
    if (env.join("\0") !== this.containerEnv) await this.removeContainer();
    this.containerEnv = env.join("\0");
    this.container ??= await call(`create ${name}`, this.run.docker.createContainer(this.options(env)));
    const { container } = this;
    await this.parts.sidecar.writeLaunchScript(launchScript(`echo ${hello}; ${launch.command}`));
    await call(`start ${name}`, container.start());
    return new DockerLife(name, container, this.run.closing);
  }

  async mark(next: NextMarker, lifeIsOver: boolean): Promise<void> {
    const { sidecar } = this.parts;
    await Promise.all([sidecar.mark(next()), sidecar.logFiles.mark(next, lifeIsOver)]);
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.parts.sidecar.cut(ips);
  }

  dropConnections(): Promise<void> {
    return this.parts.sidecar.dropConnections(this.run.log.port);
  }

  async wipe(): Promise<void> {
    await this.removeContainer();
    await this.parts.sidecar.wipe();
  }

  async dial(port: number, { from, timeoutMs }: { from?: string; timeoutMs: number }): Promise<Duplex> {
    if (from === undefined) return (await connectPaused(this.ip, port, timeoutMs)).resume();
    const sidecar = this.sidecars.get(from);
    if (!sidecar) throw new HarnessError(`cannot dial from ${from}: it is not a node`);
    return sidecar.dial(this.ip, port, timeoutMs);
  }

  async remove(): Promise<void> {
    const { sidecar, volume } = this.parts;
    sidecar.hangUp();
    this.sidecars.delete(this.spec.name);
    await this.removeContainer();
    await removeContainer(sidecar.container);
    for (const name of [volume.Name, ...sidecar.logFiles.volumes]) {
      await callUnless([NOT_FOUND], "remove a volume", this.run.docker.getVolume(name).remove());
    }
  }

  private async removeContainer(): Promise<void> {
    if (this.container) await removeContainer(this.container);
    this.container = undefined;
  }

  private options(env: readonly string[]): Docker.ContainerCreateOptions {
    const { run, spec } = this;
    const { image, volume, sidecar } = this.parts;
    return {
      name: `${run.id}-${spec.name}`,
      Image: image,
      Labels: run.labels,
      // With this, a graceful stop reaches the command and not only the shell around it.
      Env: [...env, "TINI_KILL_PROCESS_GROUP=1"],
      Entrypoint: ["/bin/sh"],
      Cmd: [LAUNCH_PATH],
      Healthcheck: { Test: ["NONE"] },
      HostConfig: {
        Init: true,
        NetworkMode: `container:${sidecar.container.id}`,
        Tmpfs: { "/run": "rw,exec,mode=1777" },
        Mounts: [
          { Type: "volume", Source: volume.Name, Target: VOLUME_PATH },
          { Type: "bind", Source: `${volume.Mountpoint}/log`, Target: "/dev/log" },
          { Type: "bind", Source: spec.here, Target: HERE_PATH, ReadOnly: true },
          ...sidecar.logFiles.nodeMounts,
        ],
        LogConfig: {
          Type: "syslog",
          Config: {
            "syslog-address": `tcp://${run.log.ip}:${run.log.port}`,
            "syslog-format": "rfc5424micro",
            tag: formatOutputTag(run.id, { form: "pieces", node: spec.name }),
          },
        },
      },
    };
  }
}
