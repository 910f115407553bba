import type Docker from "dockerode";
import type { WirePlan } from "../linux/wire/link.js";
import { startHarnessContainer } from "./harness-container.js";
import { Helper } from "./helper.js";
import type { Site } from "./run.js";

/** The wire, in a container on the run's network. It is started when a fault first needs it. */
export class WireContainer {
  static async start(site: Site): Promise<WireContainer> {
    const { container, ip } = await startHarnessContainer(site, "the wire", {
      name: `${site.run.id}-wire.0`,
      Cmd: ["sleep", "infinity"],
    });
    return new WireContainer(
      site,
      container,
      ip,
      await Helper.start(container, "impairing the network", "wire", [ip]),
    );
  }

  private constructor(
    readonly site: Site,
    readonly container: Docker.Container,
    readonly ip: string,
    private readonly helper: Helper,
  ) {}

  plan(plan: WirePlan): Promise<void> {
    return this.helper.tell(JSON.stringify(plan), "planned");
  }

  countStruck(): Promise<number> {
    return this.helper.ask("count");
  }

  hangUp(): void {
    this.helper.hangUp();
  }
}
