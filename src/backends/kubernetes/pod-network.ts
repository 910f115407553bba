import { Unavailable } from "../../base/errors.js";
import { keysOf } from "../../base/schema/shapes.js";
import { quote } from "../../base/shell-words.js";
import type { WirePlan } from "../linux/wire/link.js";
import { HOOK_ETH0, INNER_TAP, NO_PEERS, WirePlug } from "../linux/wire/plumbing.js";
import type { Agent } from "./agent/agent.js";
import { UNDO_PATH } from "./agent/terms.js";

const TABLE = "ip fuzzy_monkey";

// Each end drops what comes from the other. So a sender sees no error, and a Service's address offers no way around.
const CUT_SETUP = `table ${TABLE} {
  set cut { type ipv4_addr; }
  counter dropped { }
  chain arrivals { type filter hook prerouting priority -300; ip saddr @cut counter name dropped drop; }
}`;

function nft(rules: string): string {
  return `printf '%s\\n' ${quote(rules)} | nft -f -`;
}

function undoneBy(line: string): string {
  return `echo ${quote(line)} >>${UNDO_PATH}`;
}

type Struck = Record<"cuts" | "impairments", number>;

interface Attachment {
  readonly agent: Agent;
  readonly ip: string;
  hasTable?: boolean;
  plug?: WirePlug;
  readonly struck: Struck;
}

/** The network faults of one node, which pass on to each new pod of it. Nothing in a pod is changed before a fault needs that. */
export class PodNetwork {
  private pod: Attachment | undefined;
  private cuts: readonly string[] = [];
  private plan: WirePlan = { ips: [], links: [] };
  /** In the pods before the present one. */
  private readonly earlier: Struck = { cuts: 0, impairments: 0 };

  constructor(private readonly node: string) {}

  get hasFaults(): boolean {
    const ip = this.pod?.ip;
    return this.cuts.length > 0 || this.plan.links.some(({ from, to }) => from === ip || to === ip);
  }

  /** A pod at a new address is impaired once the plan names that. */
  async attach(agent: Agent, ip: string): Promise<void> {
    for (const by of keysOf(this.earlier)) this.earlier[by] += this.pod?.struck[by] ?? 0;
    this.pod = { agent, ip, struck: { cuts: 0, impairments: 0 } };
    await this.cut(this.cuts);
    await this.impair(this.plan);
  }

  async cut(ips: readonly string[]): Promise<void> {
    this.cuts = ips;
    await this.change(async (pod) => {
      if (!pod.hasTable && ips.length === 0) return;
      if (!pod.hasTable)
        await this.setUp(pod, "nftables", `${undoneBy(`nft delete table ${TABLE}`)} && ${nft(CUT_SETUP)}`);
      pod.hasTable = true;
      const adding = ips.length > 0 ? `add element ${TABLE} cut { ${ips.join()} }` : "";
      await pod.agent.run(`change the cuts of ${this.node}`, nft(`flush set ${TABLE} cut\n${adding}`));
    });
  }

  async readdress(oldIp: string, newIp: string): Promise<void> {
    if (oldIp !== newIp && this.cuts.includes(oldIp))
      await this.cut(this.cuts.map((ip) => (ip === oldIp ? newIp : ip)));
  }

  async countStruck(by: keyof Struck): Promise<number> {
    await this.change(async ({ agent, hasTable, plug, struck }) => {
      if (by === "impairments" && plug) struck[by] = await agent.call("countStruck");
      if (by !== "cuts" || !hasTable) return;
      const counter = await agent.run(
        `count the packets of ${this.node}`,
        `nft list counter ${TABLE} dropped`,
      );
      struck[by] = Number(/packets (\d+)/.exec(counter)?.[1] ?? 0);
    });
    return this.earlier[by] + (this.pod?.struck[by] ?? 0);
  }

  /** It impairs only the links that lead to this node. */
  async impair(plan: WirePlan): Promise<void> {
    this.plan = plan;
    await this.change(async (pod) => {
      const links = plan.links.filter(({ to }) => to === pod.ip);
      if (!pod.plug && links.length === 0) return;
      pod.plug ??= await this.plugIn(pod);
      await pod.agent.call("planWire", pod.ip, { ips: plan.ips, links });
      await pod.plug.set({ to: [], from: links.map(({ from }) => from) }, (script) =>
        pod.agent.run(`reach the wire in ${this.node}`, script),
      );
    });
  }

  private async plugIn(pod: Attachment): Promise<WirePlug> {
    const hook = `${HOOK_ETH0} || { echo eth0 is missing, or has filters already >&2; exit 1; }`;
    await this.setUp(
      pod,
      "a filter",
      `${hook}; ${undoneBy("tc qdisc del dev eth0 clsact; ip link del wire0")}`,
    );
    const plug = new WirePlug(INNER_TAP);
    await plug.set(NO_PEERS, (script) => this.setUp(pod, "VXLAN", script));
    return plug;
  }

  private async setUp({ agent }: Attachment, what: string, script: string): Promise<void> {
    const { status, stderr } = await agent.call("run", script);
    if (status !== 0) throw new Unavailable(`${what} cannot be set up in ${this.node}: ${stderr.trim()}`);
  }

  /** A pod that has gone has taken its faults along. Whether it had the right to go is judged elsewhere. */
  private async change(work: (pod: Attachment) => Promise<void>): Promise<void> {
    const { pod } = this;
    if (!pod || pod.agent.isOver) return;
    await work(pod).catch((error: unknown) => {
      if (!pod.agent.isOver) throw error;
    });
  }
}
