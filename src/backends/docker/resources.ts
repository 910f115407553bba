import type Docker from "dockerode";
import { poll } from "../../base/deadline.js";
import { messageOf, Unavailable } from "../../base/errors.js";
import { CPU_PERIOD_MS } from "../backend.js";
import { EXIT_NEWS_MS } from "../harness-limits.js";
import { call, callUnless, NOT_FOUND } from "./engine/calls.js";
import { isPodman, type Traits } from "./engine/traits.js";
import type { Sidecar } from "./sidecar.js";

type Limits = Pick<Docker.HostConfig, "CpuPeriod" | "CpuQuota" | "Memory" | "MemorySwap">;
type Ability = "CpuCfsQuota" | "MemoryLimit";

const NO_LIMIT = -1;
const DEFAULT_SHARES = 1024;
/** The engine accepts none below this. */
const LEAST_LIMIT_BYTES = 6 * 1024 * 1024;
const [SLACK_BYTES, MOST_SLACK_BYTES] = [4e6, 100e6];
/** How the kernel, runc and crun refuse a limit that is below the memory in use. */
const OUTGROWN = /resource busy|limit.*too low|current usage/i;

/** A node's limits on processor and memory, which its cgroup enforces. They pass to its next container. */
export class Resources {
  limits: Limits = {};

  constructor(
    private readonly sidecar: Sidecar,
    private readonly container: () => Docker.Container | undefined,
  ) {}

  async limitCpu(share: number): Promise<void> {
    const CpuPeriod = CPU_PERIOD_MS * 1000;
    if (share < 1) await this.require("CpuCfsQuota", "processor time");
    else if (!this.limits.CpuQuota) return;
    await this.update({
      CpuPeriod,
      CpuQuota: share < 1 ? Math.max(1000, Math.round(CpuPeriod * share)) : NO_LIMIT,
    });
  }

  async limitMemory(headroomBytes: number | undefined): Promise<void> {
    if (headroomBytes === undefined && !this.limits.Memory) return;
    const { MemTotal } = await this.require("MemoryLimit", "memory");
    // The engine cannot take a limit on memory away, only raise it.
    if (headroomBytes === undefined) return this.update({ Memory: MemTotal, MemorySwap: 2 * MemTotal });
    // A cgroup refuses a limit that the node has outgrown since it was measured, so that one is raised.
    for (let slackBytes = 0; ; slackBytes = 2 * slackBytes + SLACK_BYTES) {
      const asked = this.container()?.stats({ stream: false, "one-shot": true });
      const usage = asked ? ((await call("measure a node's memory", asked)).memory_stats.usage ?? 0) : 0;
      const Memory = Math.max(usage + headroomBytes + slackBytes, LEAST_LIMIT_BYTES);
      try {
        return await this.update({ Memory, MemorySwap: Memory });
      } catch (error) {
        if (slackBytes > MOST_SLACK_BYTES || !OUTGROWN.test(messageOf(error))) throw error;
      }
    }
  }

  private async require(ability: Ability, what: string): Promise<Traits> {
    const { site, container } = this.sidecar;
    // Older versions of Podman can give a container limits, but never change them.
    const canChange = async (): Promise<boolean> =>
      !isPodman(site.traits) ||
      (await callUnless(
        [NOT_FOUND],
        "change a container's limits",
        container.update({ CpuShares: DEFAULT_SHARES }),
      )) !== undefined;
    if (site.traits[ability] && (await canChange())) return site.traits;
    throw new Unavailable(`this Docker engine cannot limit ${what}`);
  }

  private async update(change: Limits): Promise<void> {
    this.limits = { ...this.limits, ...change };
    const container = this.container();
    if (!container) return;
    const ask = (): Promise<unknown> => call("change a node's limits", container.update(change));
    await ask().catch(async (error: unknown) => {
      // The runtime refuses a container that is exiting. Once the engine knows of that, it keeps the change for the next start.
      const hasExited = async (): Promise<boolean> =>
        !(await call("inspect a node", container.inspect())).State.Running;
      if (OUTGROWN.test(messageOf(error)) || !(await poll(hasExited, EXIT_NEWS_MS))) throw error;
      await ask();
    });
  }
}
