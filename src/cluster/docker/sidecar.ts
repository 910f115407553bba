import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError, messageOf, Unavailable } from "../../errors.js";
import { packageFile } from "../../package-files.js";
import { commandLine, quote } from "../../shell-words.js";
import type { MachineSpec } from "../backend.js";
import { HARNESS_LIMIT_MS } from "../harness-limits.js";
import { abortConnections } from "../resets.js";
import type { ShellPool } from "../shell-pool.js";
import { cutCommands, VOID_SETUP, VOID_SYSCTLS } from "../void-routes.js";
import { WirePlug } from "../wire/plumbing.js";
import { call } from "./engine.js";
import { containerShells, hangUp, mustRun, startExec } from "./exec.js";
import type { LogFiles } from "./log-files.js";
import type { DockerRun } from "./run.js";

const SIDECAR_IMAGE = "fuzzy-monkey/sidecar";
/** Where a node's volume is mounted, in the node and in its sidecar. */
export const VOLUME_PATH = "/monkey";
export const DATA_PATH = `${VOLUME_PATH}/data`;
export const LAUNCH_PATH = `${VOLUME_PATH}/launch`;
export const SPARE_PATH = `${VOLUME_PATH}/spare`;
export const CLOCK_LIBRARY = "/usr/lib/*/faketime/libfaketimeMT.so.1";
const LOG_SOCKET = `${VOLUME_PATH}/log`;

const START = 'printf %s "$RSYSLOG_CONF" >/etc/monkey.conf && exec rsyslogd -n -iNONE -f /etc/monkey.conf';
// Open to all, since the node's image may run as any user.
const MAKE_DATA = `mkdir -p ${DATA_PATH} ${SPARE_PATH} && chmod 777 ${DATA_PATH}`;

function ipBatch(commands: readonly string[]): string {
  return `printf '%s\\n' ${commandLine(commands)} | ip -batch -`;
}

/** Starts a container from the harness's own image, on the run's network. */
export async function startHarnessContainer(
  run: DockerRun,
  what: string,
  options: Docker.ContainerCreateOptions,
): Promise<{ container: Docker.Container; ip: string }> {
  const Image = await run.images.provide(SIDECAR_IMAGE);
  const HostConfig = { ...options.HostConfig, Init: true, NetworkMode: run.id };
  const container = await call(
    `create ${what}`,
    run.docker.createContainer({ ...options, Image, Labels: run.labels, HostConfig }),
  );
  await call(`start ${what}`, container.start());
  const { NetworkSettings } = await call(`inspect ${what}`, container.inspect());
  const ip = NetworkSettings.Networks[run.id]?.IPAddress;
  if (!ip) throw new HarnessError(`${what} got no address`);
  return { container, ip };
}

/**
 * A container beside a node that lasts the whole run. It owns the node's network namespace, so the address
 * and the cuts outlast a restart and the node needs no privilege. Its rsyslog serves the node's `/dev/log`.
 */
export class Sidecar {
  private cuts: readonly string[] = [];
  private wire: WirePlug | undefined;

  static async start(
    run: DockerRun,
    { name: node, standalone }: MachineSpec,
    volumes: readonly Docker.MountSettings[],
    logFiles: LogFiles,
  ): Promise<Sidecar> {
    const config = readFileSync(packageFile("docker/sidecar/rsyslog.conf"), "utf8");
    const { container, ip } = await startHarnessContainer(run, `the sidecar of ${node}`, {
      name: `${run.id}-${node}-sidecar`,
      Hostname: standalone ? "localhost" : node,
      Env: [`RSYSLOG_CONF=${config}`, `LOG_HOST=${run.log.ip}`, `LOG_PORT=${run.log.port}`],
      Cmd: ["/bin/sh", "-c", START],
      HostConfig: {
        CapAdd: ["NET_ADMIN"],
        Sysctls: { ...VOID_SYSCTLS },
        Mounts: [...volumes, ...logFiles.sidecarMounts],
      },
      NetworkingConfig: { EndpointsConfig: { [run.id]: { Aliases: [node] } } },
    });
    const sidecar = new Sidecar(node, container, ip, containerShells(container), logFiles);
    const awaitSocket = `until [ -S ${LOG_SOCKET} ]; do sleep 0.02; done`;
    await sidecar.run("set up the sidecar", `${MAKE_DATA} && ${ipBatch(VOID_SETUP)} && ${awaitSocket}`);
    await logFiles.follow(container);
    return sidecar;
  }

  private constructor(
    private readonly node: string,
    readonly container: Docker.Container,
    readonly ip: string,
    private readonly shells: ShellPool,
    readonly logFiles: LogFiles,
  ) {}

  writeLaunchScript(script: string): Promise<void> {
    return this.run("write the launch script", `printf '%s\\n' ${quote(script)} >${LAUNCH_PATH}`);
  }

  async mark(marker: string): Promise<void> {
    const command = `logger --socket ${LOG_SOCKET} --socket-errors=on ${quote(marker)}`;
    await mustRun(this.shells, `write to /dev/log of ${this.node}`, command, true);
  }

  async cut(ips: readonly string[]): Promise<void> {
    const commands = cutCommands(this.ip, this.cuts, ips);
    this.cuts = [...new Set([...this.cuts, ...ips])];
    await this.run("change the routes", ipBatch(commands));
    this.cuts = ips;
  }

  async joinWire(sends: boolean, wireIp: string, logIp: string): Promise<void> {
    const isFirst = !this.wire;
    this.wire ??= new WirePlug(wireIp, logIp);
    await this.wire
      .set(sends, (script) => this.tend("reach the wire", script))
      .catch((error: unknown) => {
        if (!isFirst || !/unknown|not supported/i.test(messageOf(error))) throw error;
        this.wire = undefined;
        throw new Unavailable(`the engine's kernel lacks VXLAN or tc's u32 and mirred: ${messageOf(error)}`);
      });
  }

  resetConnections(ips: readonly string[]): Promise<number> {
    return abortConnections(ips, (script) => this.tend("reset the connections", script));
  }

  /** Spares the sidecar's own log connection. A kernel that cannot destroy sockets lets them time out. */
  dropConnections(logPort: number): Promise<void> {
    return this.run("drop the connections", `ss --kill --tcp state connected dport != :${logPort} || true`);
  }

  wipe(): Promise<void> {
    return this.run("empty the folder", `find ${DATA_PATH} -mindepth 1 -delete && ${MAKE_DATA}`);
  }

  /** Connects from this node's side of the network. Once one end has finished, the other has `lingerMs` to. */
  async dial(ip: string, port: number, timeoutMs: number, lingerMs = 500): Promise<Duplex> {
    const target = `TCP4:${ip}:${port},nodelay,connect-timeout=${timeoutMs / 1000}`;
    const socat = ["socat", "-d", "-d", `-t${lingerMs / 1000}`, "-", target];
    const { stdin, stdout, stderr } = await startExec(this.container, socat);
    let complaint = "the connection ended";
    for await (const line of createInterface({ input: stderr })) {
      if (line.includes("starting data transfer loop")) {
        stderr.resume();
        return Duplex.from({ readable: stdout, writable: stdin }).on("close", () => stdin.destroy());
      }
      if (line.includes(" E ")) complaint = line.slice(line.lastIndexOf(": ") + 2);
    }
    throw new HarnessError(`connect to ${ip}:${port} from ${this.node}: ${complaint}`);
  }

  /** Whether its container can still run a command. */
  answers(): Promise<boolean> {
    return this.shells.exec("true", HARNESS_LIMIT_MS).then(
      () => true,
      () => false,
    );
  }

  hangUp(): void {
    hangUp(this.shells);
    this.logFiles.hangUp();
  }

  tend(what: string, script: string): Promise<string> {
    return mustRun(this.shells, `${what} of ${this.node}`, script);
  }

  private async run(what: string, command: string): Promise<void> {
    await this.tend(what, command);
  }
}
