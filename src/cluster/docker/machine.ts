import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError, UsageError } from "../../errors.js";
import { commandLine, quote } from "../../shell-words.js";
import type { Image, Launch, Life, Machine, MachineSpec, NextMarker, NodeFile } from "../backend.js";
import { connectPaused } from "../connect.js";
import { launchScript } from "../launch-script.js";
import { formatOutputTag } from "../output-tag.js";
import { ownPorts } from "../own-ports.js";
import { readArchive, writeArchive } from "./archive.js";
import { call, callUnless, NOT_FOUND, removeContainer } from "./engine.js";
import { DockerLife } from "./life.js";
import { LogFiles } from "./log-files.js";
import { Resources } from "./resources.js";
import type { DockerRun } from "./run.js";
import { CLOCK_LIBRARY, DATA_PATH, LAUNCH_PATH, Sidecar, SPARE_PATH, VOLUME_PATH } from "./sidecar.js";

const HERE_PATH = "/monkey-system";
/** Docker's default of 64 MiB is too little for Corosync and for many databases. Only what is used counts. */
const SHARED_MEMORY_BYTES = 512 * 1024 * 1024;

interface Parts {
  readonly volume: Docker.VolumeInspectInfo;
  /** What the node and its sidecar both mount. */
  readonly mounts: readonly Docker.MountSettings[];
  readonly sidecar: Sidecar;
}

/** A node as a volume, a sidecar, and a container whose files outlast a restart, as a disk would. */
export class DockerMachine implements Machine {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir = DATA_PATH;
  readonly here = HERE_PATH;
  readonly spare = SPARE_PATH;
  private container: Docker.Container | undefined;
  private containerImage = "";
  private readonly resources: Resources;

  static async create(
    run: DockerRun,
    spec: MachineSpec,
    sidecars: Map<string, Sidecar>,
  ): Promise<DockerMachine> {
    if (!spec.image) throw new UsageError(`${spec.name} has no image, which the docker backend needs`);
    await run.images.provide(spec.image);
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
    const mounts: Docker.MountSettings[] = [{ Type: "volume", Source: Name, Target: VOLUME_PATH }];
    if (spec.diskBytes !== undefined) {
      // It keeps its files for as long as the sidecar has it mounted.
      const DriverOpts = { type: "tmpfs", device: "tmpfs", o: `size=${spec.diskBytes}` };
      const disk = { Name: `${Name}.disk`, Labels: run.labels, DriverOpts };
      await call(`create the disk of ${spec.name}`, run.docker.createVolume(disk));
      mounts.push({ Type: "volume", Source: disk.Name, Target: DATA_PATH });
    }
    const sidecar = await Sidecar.start(run, spec, mounts, logFiles);
    sidecars.set(spec.name, sidecar);
    return new DockerMachine(run, spec, { volume, mounts, sidecar }, sidecars);
  }

  private constructor(
    private readonly run: DockerRun,
    private readonly spec: MachineSpec,
    private readonly parts: Parts,
    private readonly sidecars: Map<string, Sidecar>,
  ) {
    this.ip = parts.sidecar.ip;
    this.ports = ownPorts(spec);
    this.resources = new Resources(run.docker, () => this.container);
  }

  async start(launch: Launch, hello: string): Promise<Life> {
    const { name } = this.spec;
    const env = Object.entries(launch.env).map((pair) => pair.join("="));
    const image = await this.run.images.provide(launch.image ?? this.spec.image ?? "");
    if (image !== this.containerImage) await this.removeContainer();
    this.containerImage = image;
    this.container ??= await call(
      `create ${name}`,
      this.run.docker.createContainer(this.options(image, env)),
    );
    const { container } = this;
    // A container keeps the environment that it was created with, and this life's may be another.
    const exports = env.map((pair) => `export ${quote(pair)}; `).join("");
    await this.parts.sidecar.writeLaunchScript(launchScript(`echo ${hello}; ${exports}${launch.command}`));
    if (launch.files) await writeArchive(container, launch.files);
    const startedAt = Date.now();
    await call(`start ${name}`, container.start());
    return new DockerLife(name, container, env, this.run, startedAt);
  }

  async mark(next: NextMarker, lifeIsOver: boolean): Promise<void> {
    const { sidecar } = this.parts;
    await Promise.all([sidecar.mark(next()), sidecar.logFiles.mark(next, lifeIsOver)]);
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.parts.sidecar.cut(ips);
  }

  async joinWire(sends: boolean): Promise<void> {
    await this.parts.sidecar.joinWire(sends, (await this.run.wire()).ip, this.run.log.ip);
  }

  resetConnections(ips: readonly string[]): Promise<number> {
    return this.parts.sidecar.resetConnections(ips);
  }

  limitCpu(share: number): Promise<void> {
    return this.resources.limitCpu(share);
  }

  limitMemory(headroomBytes: number | undefined): Promise<void> {
    return this.resources.limitMemory(headroomBytes);
  }

  async clockLibrary(): Promise<string> {
    return CLOCK_LIBRARY;
  }

  tend(what: string, script: string): Promise<string> {
    return this.parts.sidecar.tend(what, script);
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

  dialInside(port: number, timeoutMs: number): Promise<Duplex> {
    return this.parts.sidecar.dial("127.0.0.1", port, timeoutMs, 0);
  }

  async commandOf(image: Image): Promise<string> {
    const tag = await this.run.images.provide(image);
    const { Config } = await call(`inspect the image ${tag}`, this.run.docker.getImage(tag).inspect());
    return commandLine([Config.Entrypoint ?? [], Config.Cmd ?? []].flat());
  }

  async readFiles(path: string, take: (file: NodeFile) => Promise<void>, signal: AbortSignal): Promise<void> {
    if (this.container) await readArchive(this.container, path, take, signal);
  }

  async remove(): Promise<void> {
    const { sidecar, mounts } = this.parts;
    sidecar.hangUp();
    this.sidecars.delete(this.spec.name);
    await this.removeContainer();
    await removeContainer(sidecar.container);
    for (const name of [...mounts.map(({ Source }) => Source), ...sidecar.logFiles.volumes]) {
      await callUnless([NOT_FOUND], "remove a volume", this.run.docker.getVolume(name).remove());
    }
  }

  private async removeContainer(): Promise<void> {
    if (this.container) await removeContainer(this.container);
    this.container = undefined;
  }

  private options(image: string, env: readonly string[]): Docker.ContainerCreateOptions {
    const { run, spec } = this;
    const { volume, mounts, sidecar } = this.parts;
    const devLog = { Type: "bind", Source: `${volume.Mountpoint}/log`, Target: "/dev/log" } as const;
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
        ...this.resources.limits,
        Init: true,
        ShmSize: SHARED_MEMORY_BYTES,
        NetworkMode: `container:${sidecar.container.id}`,
        Tmpfs: { "/run": "rw,exec,mode=1777" },
        Mounts: [
          ...mounts,
          ...(spec.ownSyslog ? [] : [devLog]),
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
