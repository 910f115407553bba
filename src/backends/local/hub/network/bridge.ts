import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { procFile } from "../../../../base/proc.js";
import type { MachineSpec } from "../../../backend.js";
import { asAccount } from "../../../linux/account.js";
import { ownPorts } from "../../../linux/own-ports.js";
import {
  COUNTER_FILES,
  countCut,
  cutCommands,
  prefixesOf,
  VOID_SETUP,
  VOID_SYSCTLS,
} from "../../../linux/void-routes.js";
import { HOOK_ETH0, tapOfDepartures, type WirePeers, WirePlug } from "../../../linux/wire/plumbing.js";
import { runTool } from "../../tools.js";
import { spawnInNamespace } from "../namespace-tree.js";
import type { NodeUser } from "../node-user.js";
import type { ProcessTree, TreeLaunch } from "../process-tree.js";
import type { HubSettings } from "../settings.js";
import type { Network, Site } from "./network.js";

const BRIDGE = "br0";
const HUB_IP = "10.77.0.1";
const HOSTS_PER_OCTET = 250;
const NOBODY = { uid: 65_534, gid: 65_534 };
/** The description and the programs may be in folders that only root can enter. This allows no writing. */
const MAY_READ_ALL = [
  "--inh-caps=+dac_read_search",
  "--ambient-caps=+dac_read_search",
  "--securebits=+no_setuid_fixup",
];
const SYSCTLS = {
  ...VOID_SYSCTLS,
  "net.ipv4.ip_unprivileged_port_start": "0",
  // Cuts go by IPv4 routes, so IPv6 would cross them. Loopback, which exists already, keeps it.
  "net.ipv6.conf.default.disable_ipv6": "1",
};

/** All namespaces share one table of learnt neighbours, which holds 1,024 by default and is the machine's own too. */
const MOST_LEARNING = 16;

/** The same hardware address every time, or peers would go on sending to the last one. */
function macOf(ip: string): string {
  return ["02:00", ...ip.split(".").map((part) => Number(part).toString(16).padStart(2, "0"))].join(":");
}

/** `first` is a shell line to run before them. */
async function ipBatch(commands: readonly string[], networkFile?: string, first?: string): Promise<void> {
  const enter = networkFile ? ["nsenter", `--net=${networkFile}`] : [];
  const ip = first ? ["sh", "-c", `${first}; exec ip -batch -`] : ["ip", "-batch", "-"];
  await runTool([...enter, ...ip], `${commands.join("\n")}\n`);
}

/** A bridge inside the hub's namespaces, with a network namespace on it for each node. */
export class BridgeNetwork implements Network {
  readonly ip = HUB_IP;
  private readonly hostsFile: string;
  private readonly ips = new Set<string>();
  private readonly userFiles = new Set<string>();

  private readonly poses = new Map<string, Promise<readonly string[]>>();

  constructor(
    private readonly folder: string,
    private readonly user: Pick<HubSettings, "uid" | "gid">,
  ) {
    this.hostsFile = join(folder, "etc.hosts");
  }

  async open(): Promise<void> {
    await ipBatch([
      "link set dev lo up",
      // With an address of its own, the bridge does not take another when a port comes or goes.
      `link add name ${BRIDGE} address ${macOf(HUB_IP)} type bridge mcast_snooping 0`,
      `address add ${HUB_IP}/16 dev ${BRIDGE}`,
      `link set dev ${BRIDGE} up`,
    ]);
    // This mount is the hub's alone. Where it fails, nodes only lose each other's names.
    writeFileSync(this.hostsFile, "127.0.0.1 localhost\n::1 localhost\n");
    await runTool(["mount", "--no-mtab", "--bind", this.hostsFile, "/etc/hosts"]).catch(() => {});
  }

  async add(spec: MachineSpec, user: NodeUser | undefined): Promise<Site> {
    const site = new BridgeSite(spec, await this.wordsFor(spec, user), this.ips);
    await site.plugIn();
    appendFileSync(this.hostsFile, `${[site.ip, spec.name, ...(spec.aliases ?? [])].join(" ")}\n`);
    return site;
  }

  /** The namespaces end with the hub. */
  async close(): Promise<void> {
    if (this.userFiles.size > 0) await runTool(["umount", "--no-mtab", "--lazy", ...this.userFiles]);
  }

  /** What goes before each of a node's commands, so that it runs as its user. */
  private async wordsFor(
    { standalone, netAdmin }: MachineSpec,
    user: NodeUser | undefined,
  ): Promise<readonly string[]> {
    if (user?.isReal && user.uid !== 0) return [...asAccount(user), ...MAY_READ_ALL];
    // The hub is root in its namespace, but some servers refuse to run as root: give nodes the user's ids.
    // A server that runs by itself would drop its privileges, as a rule to nobody, and may find no such user in here.
    const { uid, gid } = user ?? (standalone ? NOBODY : this.user);
    if (netAdmin || uid === 0) return [];
    const words = this.poses.get(`${uid} ${gid}`) ?? this.posingAs({ uid, gid });
    this.poses.set(`${uid} ${gid}`, words);
    return words;
  }

  /**
   * The words before a command that make it see itself as this user, or none where that is not possible. All such
   * commands share one user namespace, as a shell could not look into a process in another.
   */
  private async posingAs({ uid, gid }: Pick<HubSettings, "uid" | "gid">): Promise<readonly string[]> {
    const file = join(this.folder, `.user-${uid}-${gid}`);
    writeFileSync(file, "");
    try {
      const hold = `unshare --user --map-user=${uid} --map-group=${gid} sh -c 'echo $$; exec sleep 60'`;
      const keep =
        'read pid && mount --no-mtab --bind /proc/$pid/ns/user "$0"; status=$?; kill $pid; exit $status';
      await runTool(["sh", "-c", `${hold} | { ${keep}; }`, file]);
    } catch {
      return [];
    }
    this.userFiles.add(file);
    return ["nsenter", `--user=${file}`, "--preserve-credentials"];
  }
}

class BridgeSite implements Site {
  readonly ip: string;
  readonly ports: readonly number[];
  /** A process whose only job is to keep the node's network namespace between lives. */
  private holder: ChildProcess | undefined;
  /** The neighbours that its namespace has for good, and so outside the shared table. */
  private readonly pinned = new Set<string>();
  private cuts: readonly string[] = [];
  private wire = new WirePlug(tapOfDepartures(HUB_IP));
  /** Unset until it has joined the wire. */
  private diverted: WirePeers | undefined;
  /** The packets that cuts dropped in its earlier namespaces. */
  private cutEarlier = 0;
  private readonly turns = pLimit(1);

  constructor(
    private readonly spec: MachineSpec,
    private readonly asUser: readonly string[],
    /** Of all that are on the bridge. */
    private readonly ips: Set<string>,
  ) {
    const at = spec.index - 1;
    this.ip = `10.77.${1 + Math.floor(at / HOSTS_PER_OCTET)}.${1 + (at % HOSTS_PER_OCTET)}`;
    this.ports = ownPorts(spec);
    ips.add(this.ip);
  }

  get networkFile(): string {
    return `/proc/${this.holder?.pid}/ns/net`;
  }

  async plugIn(): Promise<void> {
    // eth0 does not exist yet, and takes the defaults when it comes.
    const sysctls = Object.entries(SYSCTLS).map(
      ([key, to]) => `echo ${to} >/proc/sys/${key.replaceAll(".", "/")}`,
    );
    const holder = spawn("unshare", ["--net", "sh", "-c", `${sysctls.join("; ")}; echo; read _`], {
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.holder = holder;
    this.pinned.clear();
    await once(holder.stdout, "readable");
    const port = `v${holder.pid}`;
    await ipBatch([
      `link add name ${port} type veth peer name eth0 address ${macOf(this.ip)} netns ${holder.pid}`,
      `link set dev ${port} master ${BRIDGE} up`,
    ]);
    await ipBatch(
      [
        "link set dev lo up",
        `address add ${this.ip}/16 broadcast + dev eth0`,
        ...VOID_SETUP,
        ...cutCommands(this.ip, [], this.cuts),
        "link set dev eth0 up",
        "route add default dev eth0",
      ],
      this.networkFile,
      HOOK_ETH0,
    );
    this.wire = new WirePlug(tapOfDepartures(HUB_IP));
    if (this.diverted) await this.wire.set(this.diverted, (script) => this.runNow(script));
  }

  spawn(launch: TreeLaunch): Promise<ProcessTree> {
    const { spec, asUser } = this;
    const hostname = spec.standalone ? "localhost" : spec.name;
    return this.turns(async () => {
      await this.pinNeighbours();
      return spawnInNamespace(launch, { hostname, networkFile: this.networkFile, asUser });
    });
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.turns(async () => {
      const cuts = prefixesOf(ips);
      const commands = cutCommands(this.ip, this.cuts, cuts);
      this.cuts = [...new Set([...this.cuts, ...cuts])];
      await ipBatch(commands, this.networkFile);
      this.cuts = cuts;
    });
  }

  joinWire(peers: WirePeers): Promise<void> {
    return this.turns(async () => {
      await this.wire.set(peers, (script) => this.runNow(script));
      this.diverted = peers;
    });
  }

  countCut(): number {
    const pid = this.holder?.pid;
    return (
      this.cutEarlier +
      (pid ? countCut(COUNTER_FILES.map((file) => procFile(pid, `net/${file}`)).join("")) : 0)
    );
  }

  run(script: string): Promise<string> {
    return this.turns(() => this.runNow(script));
  }

  /** A new namespace is a newly booted network stack. */
  dropConnections(): Promise<void> {
    return this.turns(async () => {
      await this.unplug();
      await this.plugIn();
    });
  }

  remove(): Promise<void> {
    this.ips.delete(this.ip);
    return this.turns(() => this.unplug());
  }

  private async pinNeighbours(): Promise<void> {
    const unknown = [...this.ips].filter((ip) => ip !== this.ip && !this.pinned.has(ip));
    if (this.ips.size <= MOST_LEARNING || unknown.length === 0) return;
    const commands = unknown.map((ip) => `neigh replace ${ip} lladdr ${macOf(ip)} dev eth0 nud permanent`);
    await ipBatch(commands, this.networkFile);
    for (const ip of unknown) this.pinned.add(ip);
  }

  private runNow(script: string): Promise<string> {
    return runTool(["nsenter", `--net=${this.networkFile}`, "sh", "-c", script]);
  }

  private async unplug(): Promise<void> {
    await ipBatch([`link del dev v${this.holder?.pid}`]);
    this.cutEarlier = this.countCut();
    this.holder?.kill("SIGKILL");
    this.holder = undefined;
  }
}
