import type { Connection } from "../connection.js";
import type { Setting } from "../life-script.js";
import { configureUnits } from "../unit.js";
import { cpuChange, limitMemory, setMemoryLimit } from "./limits.js";

/** A node's limits on processor and memory. They pass to its later lives. */
export class Throttle {
  private cpuShare = 1;
  private dataBytes: number | undefined;

  constructor(private readonly setting: Setting) {}

  async limitCpu(connection: Connection, share: number): Promise<void> {
    const { host, claim, units } = this.setting;
    this.cpuShare = share;
    if (units.length > 0) await this.configureUnits(connection);
    else await connection.change("limit the processor", cpuChange(host, claim, share));
  }

  async limitMemory(connection: Connection, headroomBytes: number | undefined): Promise<void> {
    const { claim } = this.setting;
    const script = headroomBytes === undefined ? setMemoryLimit(claim) : limitMemory(claim, headroomBytes);
    const limits = (await connection.run("limit memory", script)).split("\n").map(Number);
    this.dataBytes = headroomBytes === undefined ? undefined : Math.max(headroomBytes, ...limits);
    await this.configureUnits(connection);
  }

  /** For a life that has just begun. systemd does this for a unit. */
  async confine(connection: Connection): Promise<void> {
    const { claim, units } = this.setting;
    if (units.length > 0) return;
    if (this.cpuShare < 1) await this.limitCpu(connection, this.cpuShare);
    if (this.dataBytes) await connection.run("limit memory", setMemoryLimit(claim, this.dataBytes));
  }

  async configureUnits(connection: Connection): Promise<void> {
    const { cpuShare, dataBytes } = this;
    const { claim, units } = this.setting;
    if (units.length > 0)
      await connection.run("configure the units", configureUnits(units, claim, { cpuShare, dataBytes }));
  }
}
