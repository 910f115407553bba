import type Docker from "dockerode";
import type { WirePlan } from "../wire/link.js";
import { codeMounts, Helper } from "./helper.js";
import type { DockerRun } from "./run.js";
import { startHarnessContainer } from "./sidecar.js";

/** The wire, in a container on the run's network. It is started when a fault first needs it. */
export class WireContainer {
  static async start(run: DockerRun): Promise<WireContainer> {
    const { container, ip } = await startHarnessContainer(run, "the wire", {
      name: `${run.id}-wire.0`,
      Cmd: ["sleep", "infinity"],
      HostConfig: { Mounts: codeMounts() },
    });
    return new WireContainer(
      container,
      ip,
      await Helper.start(container, "impairing the network", ["wire-main.js", ip]),
    );
  }

  private constructor(
    readonly container: Docker.Container,
    readonly ip: string,
    private readonly helper: Helper,
  ) {}

  plan(plan: WirePlan): Promise<void> {
    return this.helper.tell(JSON.stringify(plan), "planned");
  }

  hangUp(): void {
    this.helper.hangUp();
  }
}
