import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import type Docker from "dockerode";
import { HarnessError, messageOf, Unavailable } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import { commandLine, quote } from "../../base/shell-words.js";
import type { MachineSpec } from "../backend.js";
import { HARNESS_LIMIT_MS } from "../harness-limits.js";
import { DATA_PATH, LOG_SOCKET, SPARE_PATH, START_FORWARDER } from "../linux/container-layout.js";
import { hangUp, mustRun } from "../linux/exec-shells.js";
import type { ShellPool } from "../linux/shell-pool.js";
import {
  COUNTER_FILES,
  countCut,
  cutCommands,
  prefixesOf,
  VOID_SETUP,
  VOID_SYSCTLS,
} from "../linux/void-routes.js";
import { HOOK_ETH0, tapOfArrivals, type WirePeers, WirePlug } from "../linux/wire/plumbing.js";
import { removeContainer } from "./cleanup/removal.js";
import { containerShells, startExec } from "./engine/exec.js";
import { isDockerFrom, isPodman } from "./engine/traits.js";
import { type Gateway, NoRouteBack } from "./gateway.js";
import { startHarnessContainer } from "./harness-container.js";
import type { LogFiles } from "./log-files.js";
import type { Site } from "./run.js";

const ROUTE_BACK_LIMIT_S = 4;
/** The engine's resolver passes names that it does not know to this address, in place of the machine's name servers. */
const NO_NAME_SERVER = "192.0.2.53";
/** Multicast and broadcast need a default route, and some programs find their address by it. This one has no gateway. */
const NO_WAY_OUT = [
  "route flush exact 0/0",
  "route add default dev eth0",
  `route add unreachable ${NO_NAME_SERVER}`,
];
// Open to all, since the node's image may run as any user.
export const MAKE_DATA = `mkdir -p ${DATA_PATH} ${SPARE_PATH} && chmod 777 ${DATA_PATH}`;

/** Cuts go by IPv4 routes, so IPv6 would cross them. */
const NO_IPV6 =
  "for dev in eth0 void0 void1; do ip link set dev $dev addrgenmode none; ip -6 address flush dev $dev; done 2>/dev/null";

function ipBatch(commands: readonly string[]): string {
  return `printf '%s\\n' ${commandLine(commands)} | ip -batch -`;
}

/** From version 28, Docker takes a setting of one interface only as an option of its endpoint. */
function networkOptions({ run, traits }: Site, Aliases: string[]): Docker.ContainerCreateOptions {
  const { "net.ipv4.conf.eth0.rp_filter": ofEth0, ...ofAll } = VOID_SYSCTLS;
  const isNew = isDockerFrom(28, traits);
  const DriverOpts = { "com.docker.network.endpoint.sysctls": `net.ipv4.conf.IFNAME.rp_filter=${ofEth0}` };
  return {
    HostConfig: {
      CapAdd: ["NET_ADMIN"],
      Sysctls: isNew ? ofAll : { ...VOID_SYSCTLS },
      Dns: isPodman(traits) ? [] : [NO_NAME_SERVER],
    },
    NetworkingConfig: { EndpointsConfig: { [run.id]: { Aliases, ...(isNew && { DriverOpts }) } } },
  };
}

/**
 * A container beside a node that lasts the whole run. It owns the node's network namespace, so the address
 * and the cuts outlast a restart and the node needs no privilege. Its rsyslog serves the node's `/dev/log`.
 */
export class Sidecar {
  private cuts: readonly string[] = [];
  private wire: WirePlug | undefined;

  static async start(
    site: Site,
    gateway: Gateway,
    { name: node, standalone, aliases = [] }: MachineSpec,
    volumes: readonly Docker.MountSettings[],
    logFiles: LogFiles,
  ): Promise<Sidecar> {
    const config = readFileSync(packageFile("docker/sidecar/rsyslog.conf"), "utf8");
    const network = networkOptions(site, [node, ...aliases]);
    const { container, ip } = await startHarnessContainer(site, `the sidecar of ${node}`, {
      ...network,
      name: `${site.run.id}-${node}-sidecar`,
      Hostname: standalone ? "localhost" : node,
      Env: [`RSYSLOG_CONF=${config}`, `LOG_HOST=${gateway.ip}`, `LOG_PORT=${gateway.port}`],
      Cmd: ["/bin/sh", "-c", START_FORWARDER],
      HostConfig: { ...network.HostConfig, Mounts: [...volumes, ...logFiles.sidecarMounts] },
    });
    const sidecar = new Sidecar(site, gateway, node, container, ip, containerShells(container), logFiles);
    const awaitSocket = `until [ -S ${LOG_SOCKET} ]; do sleep 0.02; done`;
    await sidecar.runScript(
      "set up the sidecar",
      `${MAKE_DATA} && ${ipBatch([...NO_WAY_OUT, ...VOID_SETUP])} && { ${NO_IPV6}; ${HOOK_ETH0}; ${awaitSocket}; }`,
    );
    if (gateway.isDirect) await sidecar.requireRouteBack();
    await logFiles.follow(container, gateway);
    return sidecar;
  }

  private constructor(
    readonly site: Site,
    readonly gateway: Gateway,
    private readonly node: string,
    readonly container: Docker.Container,
    readonly ip: string,
    private readonly shells: ShellPool,
    readonly logFiles: LogFiles,
  ) {}

  async mark(marker: string): Promise<void> {
    const command = `logger --socket ${LOG_SOCKET} --socket-errors=on ${quote(marker)}`;
    await mustRun(this.shells, `write to /dev/log of ${this.node}`, command, true);
  }

  async cut(ips: readonly string[]): Promise<void> {
    const cuts = prefixesOf(ips);
    const commands = cutCommands(this.ip, this.cuts, cuts);
    this.cuts = [...new Set([...this.cuts, ...cuts])];
    await this.runScript("change the routes", ipBatch(commands));
    this.cuts = cuts;
  }

  async countCut(): Promise<number> {
    return countCut(
      await this.runScript("count the packets", `cd /proc/net && cat ${COUNTER_FILES.join(" ")}`),
    );
  }

  async joinWire(peers: WirePeers, wireIp: string): Promise<void> {
    const isFirst = !this.wire;
    this.wire ??= new WirePlug(tapOfArrivals(wireIp));
    await this.wire
      .set(peers, (script) => this.runScript("reach the wire", script))
      .catch((error: unknown) => {
        if (!isFirst || !/unknown|not supported/i.test(messageOf(error))) throw error;
        this.wire = undefined;
        throw new Unavailable(`the engine's kernel lacks VXLAN or tc's u32 and mirred: ${messageOf(error)}`);
      });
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

  runScript(what: string, script: string): Promise<string> {
    return mustRun(this.shells, `${what} of ${this.node}`, script);
  }

  /** The machine's firewall may keep containers from its ports. */
  private async requireRouteBack(): Promise<void> {
    const { ip, port } = this.gateway;
    const knock = `socat -u /dev/null TCP4:${ip}:${port},connect-timeout=${ROUTE_BACK_LIMIT_S}`;
    if ((await this.shells.exec(knock, HARNESS_LIMIT_MS, true)).status === 0) return;
    this.hangUp();
    await removeContainer(this.container);
    throw new NoRouteBack(`${this.node} cannot reach the controller`);
  }
}
