import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError, UsageError } from "../../base/errors.js";
import { commandLine, quote } from "../../base/shell-words.js";
import type {
  ExecResult,
  Image,
  Job,
  Launch,
  Life,
  Machine,
  MachineSpec,
  NextMarker,
  NodeFile,
} from "../backend.js";
import { DATA_PATH, HERE_PATH, LAUNCH_PATH, SPARE_PATH } from "../linux/container-layout.js";
import type { Disk } from "../linux/disk/client.js";
import { hangUp } from "../linux/exec-shells.js";
import { launchScript } from "../linux/launch-script.js";
import { formatOutputTag } from "../linux/output-tag.js";
import { ownPorts } from "../linux/own-ports.js";
import type { WirePeers } from "../linux/wire/plumbing.js";
import { removeContainer, removeVolume } from "./cleanup/removal.js";
import { readArchive, writeArchive } from "./engine/archive.js";
import { call } from "./engine/calls.js";
import { containerShells } from "./engine/exec.js";
import type { UsableImage } from "./images/fitness.js";
import type { Layout, Place } from "./layout.js";
import { commandEnv, lendTools, withLentTools } from "./lent-tools.js";
import { DockerLife, launchPrelude } from "./life.js";
import { LogFiles } from "./log-files.js";
import type { NodeParts } from "./node-container.js";
import { createVolumes, type NodeVolumes, nodeOptions } from "./node-container.js";
import { attachOutput } from "./relay/output.js";
import { Resources } from "./resources.js";
import { EMPTY_RUN_FOLDER, runFolderScript, sidecarMounts } from "./runtime-files.js";
import { MAKE_DATA, Sidecar } from "./sidecar.js";
import { TracerContainer } from "./tracer-container.js";
import { copySources, ownerOf } from "./volumes.js";

interface Parts {
  readonly place: Place;
  readonly volumes: NodeVolumes;
  readonly sidecar: Sidecar;
  readonly disk?: Disk;
}

function pairsOf(env: Readonly<Record<string, string>>): string[] {
  return Object.entries(env).map((pair) => pair.join("="));
}

/** A node as a volume, a sidecar, and a container whose files outlast a restart, as a disk would. */
export class DockerMachine implements Machine {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir = DATA_PATH;
  readonly here = HERE_PATH;
  readonly spare = SPARE_PATH;
  readonly disk: Disk | undefined;
  private container: Docker.Container | undefined;
  private containerImage = "";
  private visits = 0;
  private readonly resources: Resources;
  private readonly tracer: TracerContainer;

  static async create(
    layout: Layout,
    spec: MachineSpec,
    sidecars: Map<string, Sidecar>,
  ): Promise<DockerMachine> {
    if (!spec.image) throw new UsageError(`${spec.name} has no image, which the docker backend needs`);
    const place = layout.placeOf(spec.index);
    await place.prepare(spec.image);
    await place.here.mountOf(spec.here);
    const paths = spec.logFiles?.({ dir: DATA_PATH, here: HERE_PATH }) ?? [];
    const logFiles = new LogFiles(place.run, spec.name, paths, DATA_PATH);
    const { diskModel: model, diskBytes: capacityBytes } = spec;
    const mounted =
      model && (await (await layout.disksOn(place))?.mount(spec.name, { model, capacityBytes }));
    const volumes = await createVolumes(place, spec, logFiles, mounted?.source);
    const sidecar = await Sidecar.start(
      place,
      layout.gatewayOf(place),
      spec,
      sidecarMounts(volumes),
      logFiles,
    );
    sidecars.set(spec.name, sidecar);
    await layout.relays.awaitKnown(place, sidecar.ip);
    return new DockerMachine(layout, spec, { place, volumes, sidecar, disk: mounted?.disk }, sidecars);
  }

  private constructor(
    private readonly layout: Layout,
    private readonly spec: MachineSpec,
    private readonly parts: Parts,
    private readonly sidecars: Map<string, Sidecar>,
  ) {
    this.ip = parts.sidecar.ip;
    this.disk = parts.disk;
    this.ports = ownPorts(spec);
    this.tracer = new TracerContainer(parts.place, spec.name);
    this.resources = new Resources(parts.sidecar, () => this.container);
  }

  async start(launch: Launch, hello: string): Promise<Life> {
    const { name } = this.spec;
    const { place, sidecar, volumes } = this.parts;
    const { run } = place;
    const image = await place.prepare(launch.image ?? this.spec.image ?? "");
    const env = pairsOf(withLentTools(launch.env, image));
    if (image.id !== this.containerImage) await this.removeContainer();
    this.containerImage = image.id;
    const restoreRun = runFolderScript(volumes, this.container === undefined);
    if (!this.container && volumes.runFolder) await this.runScript("empty /run", EMPTY_RUN_FOLDER);
    this.container ??= await this.createContainer(this.spec, image, env, { limits: this.resources.limits });
    const { container } = this;
    // A container keeps the environment that it was created with, and this life's may be another.
    const exports = env.map((pair) => `export ${quote(pair)}; `).join("");
    const script = launchPrelude(place) + launchScript(`echo ${hello}; ${exports}${launch.command}`, true);
    await this.runScript(
      "write the launch script",
      `${restoreRun} && printf '%s\\n' ${quote(script)} >${LAUNCH_PATH}`,
    );
    if (launch.files) await writeArchive(container, launch.files);
    const tag = formatOutputTag(run.id, { form: "lines", node: name });
    const output = sidecar.gateway.isDirect ? undefined : await attachOutput(container, tag, run);
    await call(`start ${name}`, container.start()).catch((error: unknown) => {
      output?.detach();
      throw error;
    });
    const life = new DockerLife(name, container, [...commandEnv(image), ...env], place, () =>
      this.tracer.start(container),
    );
    if (output) void life.keepTo(output);
    return life;
  }

  async mark(next: NextMarker, lifeIsOver: boolean): Promise<void> {
    const { sidecar } = this.parts;
    await Promise.all([sidecar.mark(next()), sidecar.logFiles.mark(next, lifeIsOver)]);
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.parts.sidecar.cut(ips);
  }

  async joinWire(peers: WirePeers): Promise<void> {
    await this.parts.sidecar.joinWire(peers, (await this.layout.wire()).ip);
  }

  limitCpu(share: number): Promise<void> {
    return this.resources.limitCpu(share);
  }

  limitMemory(headroomBytes: number | undefined): Promise<void> {
    return this.resources.limitMemory(headroomBytes);
  }

  runScript(what: string, script: string): Promise<string> {
    return this.parts.sidecar.runScript(what, script);
  }

  /** Spares the sidecar's own log connection. A kernel that cannot destroy sockets lets them time out. */
  async dropConnections(): Promise<void> {
    const { port } = this.parts.sidecar.gateway;
    await this.runScript("drop the connections", `ss --kill --tcp state connected dport != :${port} || true`);
  }

  async wipe(): Promise<void> {
    await this.removeContainer();
    await this.runScript("empty the folder", `find ${DATA_PATH} -mindepth 1 -delete && ${MAKE_DATA}`);
  }

  async dial(port: number, { from, timeoutMs }: { from?: string; timeoutMs: number }): Promise<Duplex> {
    if (from === undefined) return this.parts.sidecar.gateway.dial(this.ip, port, timeoutMs);
    const sidecar = this.sidecars.get(from);
    if (!sidecar) throw new HarnessError(`cannot dial from ${from}: it is not a node`);
    return sidecar.dial(this.ip, port, timeoutMs);
  }

  dialInside(port: number, timeoutMs: number): Promise<Duplex> {
    return this.parts.sidecar.dial("127.0.0.1", port, timeoutMs, 0);
  }

  async commandOf(image: Image): Promise<string> {
    return commandLine((await this.parts.place.prepare(image)).command);
  }

  runJob({ command, volumes, timeoutMs, image }: Job): Promise<ExecResult> {
    const spec = { ...this.spec, name: `${this.spec.name}.setup`, volumes, netAdmin: false, user: undefined };
    return this.runBeside(spec, { command, image, env: {} }, timeoutMs);
  }

  execWhileDown(launch: Launch, timeoutMs: number): Promise<ExecResult> {
    return this.runBeside(
      { ...this.spec, name: `${this.spec.name}.visit${++this.visits}` },
      launch,
      timeoutMs,
    );
  }

  /** In a container of its own, which has the node's network and folder. */
  private async runBeside(
    spec: MachineSpec,
    { command, env, ...launch }: Launch,
    timeoutMs: number,
  ): Promise<ExecResult> {
    const image = await this.parts.place.prepare(launch.image ?? spec.image ?? "");
    const container = await this.createContainer(spec, image, pairsOf(withLentTools(env, image)), {
      isIdle: true,
    });
    const shells = containerShells(container, undefined, commandEnv(image));
    try {
      await call(`start ${spec.name}`, container.start());
      return await shells.exec(command, timeoutMs);
    } finally {
      hangUp(shells);
      await removeContainer(container);
    }
  }

  async readFiles(path: string, take: (file: NodeFile) => Promise<void>, signal: AbortSignal): Promise<void> {
    if (this.container) await readArchive(this.container, path, take, signal);
  }

  async remove(): Promise<void> {
    const { place, volumes, sidecar } = this.parts;
    sidecar.hangUp();
    this.sidecars.delete(this.spec.name);
    await this.removeContainer();
    await removeContainer(sidecar.container);
    if (this.disk) await (await this.layout.disksOn(place))?.unmount(this.spec.name);
    const own = sidecarMounts(volumes).flatMap(({ Type, Source }) => (Type === "volume" ? Source : []));
    for (const name of [...own, ...sidecar.logFiles.volumes]) await removeVolume(place.docker, name);
  }

  private createContainer(
    spec: MachineSpec,
    image: UsableImage,
    env: readonly string[],
    more: Pick<NodeParts, "limits" | "isIdle">,
  ): Promise<Docker.Container> {
    const { place, volumes, sidecar } = this.parts;
    return place.here.use(spec.here, async (here) => {
      const options = nodeOptions(spec, { image, env, here, volumes, sidecar, ...more });
      const created = await call(`create ${spec.name}`, place.docker.createContainer(options));
      await copySources(created, spec.volumes, here.Type === "bind", place.run.host.signal);
      await lendTools(created, image, sidecar);
      if (spec.user && !more.isIdle) {
        const { uid, gid } = await ownerOf(created, place.run.host.signal);
        await this.runScript("hand over the folder", `chown ${uid}:${gid} ${DATA_PATH}`);
        await this.disk?.call("sync");
      }
      return created;
    });
  }

  private async removeContainer(): Promise<void> {
    await this.tracer.remove();
    if (this.container) await removeContainer(this.container);
    this.container = undefined;
  }
}
