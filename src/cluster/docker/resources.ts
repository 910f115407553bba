import type Docker from "dockerode";
import { Unavailable } from "../../errors.js";
import { CPU_PERIOD_MS } from "../backend.js";
import { call } from "./engine.js";

type Limits = Pick<Docker.HostConfig, "CpuPeriod" | "CpuQuota" | "Memory" | "MemorySwap">;
type Ability = "CpuCfsQuota" | "MemoryLimit";

const NO_LIMIT = -1;

/** A node's limits on processor and memory, which its cgroup enforces. They pass to its next container. */
export class Resources {
  limits: Limits = {};

  constructor(
    private readonly docker: Docker,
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
    if (headroomBytes === undefined) return this.update({ Memory: MemTotal, MemorySwap: NO_LIMIT });
    const asked = this.container()?.stats({ stream: false, "one-shot": true });
    const usage = asked ? ((await call("measure a node's memory", asked)).memory_stats.usage ?? 0) : 0;
    // It accepts no limit under 6 MiB.
    const Memory = Math.max(usage + headroomBytes, 6 * 1024 * 1024);
    await this.update({ Memory, MemorySwap: Memory });
  }

  private async require(ability: Ability, what: string): Promise<{ MemTotal: number }> {
    const info = await call<Record<Ability, boolean> & { MemTotal: number }>(
      "describe itself",
      this.docker.info(),
    );
    if (!info[ability]) throw new Unavailable(`this Docker engine cannot limit ${what}`);
    return info;
  }

  private async update(change: Limits): Promise<void> {
    this.limits = { ...this.limits, ...change };
    const container = this.container();
    if (container) await call("change a node's limits", container.update(change));
  }
}
