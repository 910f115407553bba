import { allFinished } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../../harness-limits.js";
import type { Site } from "../run.js";
import { Relay } from "./relay.js";

function noOverlay(from: Site, to: Site): HarnessError {
  const [one, other] = [from, to].map(({ docker }) => docker.address.name);
  return new HarnessError(
    `the Swarm's overlay network carries nothing between ${one} and ${other}\n` +
      "The engines must reach each other on 4789/udp, and on 7946/tcp and 7946/udp.",
  );
}

/** A relay on each engine. Between them they also watch the overlay, whose failure no node is to be blamed for. */
export class Relays {
  readonly all: Relay[] = [];
  private outage: HarnessError | undefined;

  async start(sites: readonly Site[]): Promise<void> {
    const started = await allFinished(
      sites.map(async (site, at) => {
        const relay = await Relay.start(site, at + 1);
        // `hangUp` must find it, even if another fails to start.
        this.all.push(relay);
        return relay;
      }),
    );
    this.all.splice(0, this.all.length, ...started);
    await allFinished(started.map(({ site, ip }) => this.awaitKnown(site, ip)));
  }

  on(site: Site): Relay | undefined {
    return this.all.find((relay) => relay.site === site);
  }

  /** The other engines learn of a new address by gossip, and drop what is sent to it until then. */
  async awaitKnown(site: Site, ip: string): Promise<void> {
    await allFinished(
      this.all.map(async (relay) => {
        if (relay.site !== site && !(await relay.comesToReach(ip, HARNESS_LIMIT_MS)))
          throw noOverlay(relay.site, site);
      }),
    );
  }

  /** Each reaches those after it, and the last itself, so that all have answered. */
  async checkAlive(): Promise<void> {
    if (this.outage) throw this.outage;
    const pairs = this.all.flatMap((from, at) =>
      this.all.slice(Math.min(at + 1, this.all.length - 1)).map((to) => ({ from, to })),
    );
    await allFinished(
      pairs.map(async ({ from, to }) => {
        if (await from.comesToReach(to.ip, PING_LIMIT_MS)) return;
        this.outage ??= noOverlay(from.site, to.site);
        throw this.outage;
      }),
    );
  }

  hangUp(): void {
    for (const relay of this.all) relay.hangUp();
  }
}
