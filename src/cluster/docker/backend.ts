import type { ChildProcess } from "node:child_process";
import { spawn } from "node:child_process";
import { once, setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import type Docker from "dockerode";
import { HarnessError, messageOf } from "../../errors.js";
import type { SyslogPort } from "../../log/udp-listener.js";
import { openSyslogPort } from "../../log/udp-listener.js";
import { packageFile } from "../../package-files.js";
import type { Backend, BackendHost, LogEndpoint, Machine, MachineSpec } from "../backend.js";
import { identify } from "../identity.js";
import type { WirePlan } from "../wire/link.js";
import { call, connectEngine, OWNER_LABEL, pingEngine, RUN_LABEL, removeRun } from "./engine.js";
import { Images } from "./images.js";
import { DockerMachine } from "./machine.js";
import { meddledWith, signalledSince } from "./meddling.js";
import type { DockerRun } from "./run.js";
import type { Sidecar } from "./sidecar.js";
import { DATA_PATH } from "./sidecar.js";
import { WireContainer } from "./wire-container.js";

/** Nodes as unprivileged containers on a network of the run's own, which has no way out. */
export class DockerBackend implements Backend {
  readonly name = "docker";
  readonly lacks: Backend["lacks"] = {};
  private readonly createdAt = Date.now();
  private readonly closing = new AbortController();
  private readonly sidecars = new Map<string, Sidecar>();
  private engine:
    | { readonly docker: Docker; readonly runId: string; readonly supervisor: ChildProcess }
    | undefined;
  private syslog: SyslogPort | undefined;
  private run: DockerRun | undefined;
  private wire: Promise<WireContainer> | undefined;

  async open(host: BackendHost): Promise<LogEndpoint> {
    const { runId } = host;
    const docker = await connectEngine();
    const supervisor = spawn(
      process.execPath,
      [packageFile("dist/src/cluster/docker/supervisor.js"), runId],
      {
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      },
    );
    // If the run cannot be removed, this process must still be able to end, which sets the supervisor to work.
    supervisor.unref();
    (supervisor.stdin as Socket).unref();
    this.engine = { docker, runId, supervisor };
    const labels = { [RUN_LABEL]: runId, [OWNER_LABEL]: identify() };
    const network = await call(
      "create a network",
      docker.createNetwork({ Name: runId, Internal: true, Labels: labels }),
    );
    const [addresses] = (await call("inspect the network", network.inspect())).IPAM?.Config ?? [];
    // Some engines name the gateway only once a container is attached. It is the subnet's first address.
    const ip =
      addresses?.Gateway ?? addresses?.Subnet?.replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + 1}`);
    if (!ip) throw new HarnessError("Docker gave the run's network no addresses");
    this.syslog = await openSyslogPort(ip, host.onUdp).catch((error: unknown) => {
      throw new HarnessError(
        `cannot listen for logs on the run's network (${messageOf(error)}). ` +
          "The docker backend needs an engine that runs as root on this machine.",
      );
    });
    const log = { server: this.syslog.server, ip, port: this.syslog.port };
    setMaxListeners(0, this.closing.signal);
    const run: DockerRun = {
      id: runId,
      docker,
      images: new Images(docker, host),
      labels,
      log,
      closing: this.closing.signal,
      wire: () => {
        this.wire ??= WireContainer.start(run);
        return this.wire;
      },
    };
    this.run = run;
    return log;
  }

  async add(spec: MachineSpec): Promise<Machine> {
    if (!this.run) throw new HarnessError("the docker backend is not open");
    return DockerMachine.create(this.run, spec, this.sidecars);
  }

  async planWire(plan: WirePlan): Promise<void> {
    await (await this.run?.wire())?.plan(plan);
  }

  async ping(): Promise<void> {
    if (this.engine) await pingEngine(this.engine.docker);
  }

  async inspect(): Promise<void> {
    if (!this.run) return;
    const { docker, id } = this.run;
    const filters = { label: [`${RUN_LABEL}=${id}`], status: ["running"], network: [id] };
    const running = await call("list containers", docker.listContainers({ filters }));
    const wire = await this.wire?.catch(() => undefined);
    const needed = [
      ...[...this.sidecars].map(([node, { container }]) => ({ what: `the sidecar of ${node}`, container })),
      ...(wire ? [{ what: "the container of the wire", container: wire.container }] : []),
    ];
    const signalled = await signalledSince(
      docker,
      needed.map(({ container }) => container),
      this.createdAt,
    );
    const lost = needed.find(
      ({ container: { id } }) => signalled.includes(id) || !running.some(({ Id }) => Id === id),
    );
    if (lost) throw meddledWith(lost.what);
    // The engine's list and its events both lag behind a container that is dying.
    for (const [node, sidecar] of this.sidecars)
      if (!(await sidecar.answers())) throw meddledWith(`the sidecar of ${node}`);
  }

  async close(): Promise<void> {
    if (!this.engine) return;
    const { docker, runId, supervisor } = this.engine;
    await this.letGo();
    await pingEngine(docker);
    await removeRun(docker, runId);
    await dismiss(supervisor);
  }

  async keep(): Promise<readonly string[]> {
    if (!this.engine) return [];
    const { runId, supervisor } = this.engine;
    await dismiss(supervisor);
    await this.letGo();
    const ours = `--filter label=${RUN_LABEL}=${runId}`;
    return [
      ...[...this.sidecars].map(
        ([name, { ip }]) =>
          `${name} is at ${ip}; enter with: docker exec -it -w ${DATA_PATH} ${runId}-${name} sh`,
      ),
      `remove the cluster with: docker rm -fv $(docker ps -aq ${ours}); ` +
        `docker volume rm $(docker volume ls -q ${ours}); docker network rm ${runId}`,
    ];
  }

  private async letGo(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    for (const sidecar of this.sidecars.values()) sidecar.hangUp();
    (await this.wire?.catch(() => undefined))?.hangUp();
    await this.syslog?.closeUdp();
  }
}

async function dismiss(supervisor: ChildProcess): Promise<void> {
  supervisor.ref();
  if (supervisor.kill("SIGKILL")) await once(supervisor, "exit");
}
