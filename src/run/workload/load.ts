// How hard the clients work during one test, as its draws say.

import { poll } from "../../base/deadline.js";
import type { Episode } from "../judge/episode.js";
import { hasItems } from "../plan/draws.js";
import { LIVE_KEYS } from "./keys.js";
import type { Traffic } from "./traffic.js";

const WEIGHTS = { steady: 5, burst: 2, idle: 1 };
const [LEAST_BURST_WRITES, MOST_BURST_WRITES] = [1000, 10_000];
/** After the first, a burst goes on only if at its pace it will be done by the second. */
const [USUAL_BURST_MS, MOST_BURST_MS] = [15_000, 45_000];
/** Beyond so many, bursts make at most half of a cluster's writes, so that a night's data grows only twice as fast. */
const FREE_BURST_WRITES = 250_000;
const [WARM_WRITES, MOST_WARM_MS] = [4, 1000];
const LOOK_MS = 20;

/** `share` is how much of its writes it has made. On a busy machine, a burst that ended on time would cross no threshold. */
export function isBurstOver(share: number, ms: number): boolean {
  return share >= 1 || ms > Math.max(USUAL_BURST_MS, share * MOST_BURST_MS);
}

export class Load {
  private readonly traffics: readonly Traffic[];
  private timer: NodeJS.Timeout | undefined;
  private isBursting = false;

  /** With `isPlain`, it is steady unless the description or a record says otherwise. Without `mayIdle`, it is not idle. */
  constructor(
    private readonly episode: Episode,
    prefix: string,
    { isPlain, mayIdle }: { readonly isPlain: boolean; readonly mayIdle: boolean },
  ) {
    const { draws, observed } = episode;
    const { loads, holdMs } = observed.system;
    this.traffics = observed.traffics.filter(({ isRunning }) => isRunning);
    const isVaried = draws.arePinned || (!isPlain && loads.some((one) => one !== "steady"));
    const allowed = draws.arePinned ? (["steady", "burst", "idle"] as const) : loads;
    const among = allowed.flatMap((one) =>
      one === "idle" && !mayIdle ? [] : Array<typeof one>(WEIGHTS[one]).fill(one),
    );
    if (this.traffics.length === 0 || !hasItems(among) || !(isVaried || !loads.includes("steady"))) return;
    const load = draws.vary(`${prefix}traffic.load`, "steady", among);
    const keys = draws.vary(`${prefix}traffic.keys`, "few", ["few", "few", "hot", "many"]);
    const mayBeLarge = load === "steady" && this.traffics.some(({ workload }) => workload.largeValues);
    const size =
      mayBeLarge && draws.vary(`${prefix}traffic.values`, "small", ["small", "small", "small", "large"]);
    for (const traffic of this.traffics)
      traffic.keys.vary(LIVE_KEYS[keys], size === "large" ? (traffic.workload.largeValues ?? 0) : 0);
    if (load === "idle") this.idle(2 * holdMs);
    if (load === "burst")
      this.awaitAbsence(
        draws.between(`${prefix}traffic.writes`, "traffic", LEAST_BURST_WRITES, MOST_BURST_WRITES),
      );
  }

  /** The clients rest during the last test's audits. Until they have written again, a power cut has nothing to take. */
  async warmUp(): Promise<void> {
    const writing = this.traffics.filter(
      ({ isOwedService, bursts, pace }) => isOwedService && bursts && pace !== "idle",
    );
    const goals = writing.map(({ writes }) => writes.steady + WARM_WRITES);
    await poll(
      () => writing.every(({ writes }, at) => writes.steady >= (goals[at] ?? 0)),
      MOST_WARM_MS,
      this.episode.signal,
    );
  }

  /** A burst is allowed to finish before the node that it is meant for comes back. Once that is back, it is not waited for. */
  async finishBurst(): Promise<void> {
    await poll(
      () => !this.isBursting || !this.isAnyAway,
      USUAL_BURST_MS + MOST_BURST_MS,
      this.episode.signal,
    );
    if (this.isBursting) this.setPace("steady");
  }

  /** A checkpoint needs the clients at their usual work. */
  async steady(): Promise<void> {
    await this.finishBurst();
    if (this.traffics.some(({ pace }) => pace === "idle")) this.setPace("steady");
  }

  end(): void {
    this.setPace("steady");
    for (const traffic of this.traffics) traffic.keys.vary(LIVE_KEYS.few, 0);
  }

  private get isAnyAway(): boolean {
    const { topology } = this.episode.observed;
    return topology.all.some((node) => !topology.quorate.includes(node));
  }

  private setPace(pace: Traffic["pace"]): void {
    clearInterval(this.timer);
    this.isBursting = pace === "burst";
    for (const traffic of this.traffics) traffic.setPace(pace);
  }

  private idle(ms: number): void {
    this.setPace("idle");
    this.timer = setTimeout(() => this.setPace("steady"), ms);
  }

  /** The burst begins once a node is away, and the others can go on without it. */
  private awaitAbsence(writes: number): void {
    const isOwed = (): boolean => this.traffics.some(({ isOwedService, bursts }) => isOwedService && bursts);
    const sum = (pace: "steady" | "burst"): number =>
      this.traffics.reduce((all, one) => all + one.writes[pace], 0);
    this.timer = setInterval(() => {
      if (!isOwed() || !this.isAnyAway) return;
      const goal = sum("burst") + writes;
      // A part of a burst would use up the allowance, and cross none of the system's thresholds.
      if (goal > FREE_BURST_WRITES + sum("steady")) return this.setPace("steady");
      const startedAt = performance.now();
      this.setPace("burst");
      this.timer = setInterval(() => {
        const share = 1 - (goal - sum("burst")) / writes;
        if (isBurstOver(share, performance.now() - startedAt) || !isOwed()) this.setPace("steady");
      }, LOOK_MS);
    }, LOOK_MS);
  }
}
