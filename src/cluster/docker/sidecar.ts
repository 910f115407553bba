import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError } from "../../errors.js";
import { packageFile } from "../../package-files.js";
import { commandLine, quote } from "../../shell-words.js";
import type { ShellPool } from "../shell-pool.js";
import { cutCommands, VOID_SETUP, VOID_SYSCTLS } from "../void-routes.js";
import { call } from "./engine.js";
import { containerShells, hangUp, mustRun, startExec } from "./exec.js";
import type { LogFiles } from "./log-files.js";
import type { DockerRun } from "./run.js";

const SIDECAR_IMAGE = "fuzzy-monkey/sidecar";
/** Where a node's volume is mounted, in the node and in its sidecar. */
export const VOLUME_PATH = "/monkey";
export const DATA_PATH = `${VOLUME_PATH}/data`;
export const LAUNCH_PATH = `${VOLUME_PATH}/launch`;
const LOG_SOCKET = `${VOLUME_PATH}/log`;

const START = 'printf %s "$RSYSLOG_CONF" >/etc/monkey.conf && exec rsyslogd -n -iNONE -f /etc/monkey.conf';
// Open to all, since the node's image may run as any user.
const MAKE_DATA = `mkdir -m 777 ${DATA_PATH}`;

function ipBatch(commands: readonly string[]): string {
  return `printf '%s\\n' ${commandLine(commands)} | ip -batch -`;
}

/**
 * A container beside a node that lasts the whole run. It owns the node's network namespace, so the address
 * and the cuts outlast a restart and the node needs no privilege. Its rsyslog serves the node's `/dev/log`.
 */
export class Sidecar {
  private cuts: readonly string[] = [];

  static async start(run: DockerRun, node: string, volume: string, logFiles: LogFiles): Promise<Sidecar> {
    const config = readFileSync(packageFile("docker/sidecar/rsyslog.conf"), "utf8");
    const options: Docker.ContainerCreateOptions = {
      name: `${run.id}-${node}-sidecar`,
      Image: await run.images.provide(SIDECAR_IMAGE),
      Hostname: node,
      Labels: run.labels,
      Env: [`RSYSLOG_CONF=${config}`, `LOG_HOST=${run.log.ip}`, `LOG_PORT=${run.log.port}`],
      Cmd: ["/bin/sh", "-c", START],
      HostConfig: {
        Init: true,
        CapAdd: ["NET_ADMIN"],
        NetworkMode: run.id,
        Sysctls: { ...VOID_SYSCTLS },
        Mounts: [{ Type: "volume", Source: volume, Target: VOLUME_PATH }, ...logFiles.sidecarMounts],
      },
      NetworkingConfig: { EndpointsConfig: { [run.id]: { Aliases: [node] } } },
    };
    const container = await call(`create the sidecar of ${node}`, run.docker.createContainer(options));
    await call(`start the sidecar of ${node}`, container.start());
    const { NetworkSettings } = await call(`inspect the sidecar of ${node}`, container.inspect());
    const ip = NetworkSettings.Networks[run.id]?.IPAddress;
    if (!ip) throw new HarnessError(`the sidecar of ${node} got no address`);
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

  mark(marker: string): Promise<void> {
    return this.run("write to /dev/log", `logger --socket ${LOG_SOCKET} --socket-errors=on ${quote(marker)}`);
  }

  async cut(ips: readonly string[]): Promise<void> {
    const commands = cutCommands(this.ip, this.cuts, ips);
    this.cuts = [...new Set([...this.cuts, ...ips])];
    await this.run("change the routes", ipBatch(commands));
    this.cuts = ips;
  }

  /** Spares the sidecar's own log connection. A kernel that cannot destroy sockets lets them time out. */
  dropConnections(logPort: number): Promise<void> {
    return this.run("drop the connections", `ss --kill --tcp state connected dport != :${logPort} || true`);
  }

  wipe(): Promise<void> {
    return this.run("empty the folder", `rm -rf ${DATA_PATH} && ${MAKE_DATA}`);
  }

  /** Connects from this node's side of the network. */
  async dial(ip: string, port: number, timeoutMs: number): Promise<Duplex> {
    const target = `TCP4:${ip}:${port},nodelay,connect-timeout=${timeoutMs / 1000}`;
    const { stdin, stdout, stderr } = await startExec(this.container, ["socat", "-d", "-d", "-", target]);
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

  hangUp(): void {
    hangUp(this.shells);
    this.logFiles.hangUp();
  }

  private run(what: string, command: string): Promise<void> {
    return mustRun(this.shells, `${what} of ${this.node}`, command);
  }
}
