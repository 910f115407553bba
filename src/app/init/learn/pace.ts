import { poll } from "../../../base/deadline.js";
import type { Node } from "../../../cluster/node.js";
import type { Episode } from "../../../run/judge/episode.js";
import type { ExperimentLog } from "./experiment-log.js";
import { leaderCandidates } from "./leader.js";
import { peerCandidates } from "./peers.js";
import { readyCandidates } from "./ready.js";

/** A stretch ends once no new kind of line has come for this long. */
export const CALM_MS = 1200;
/** A line that takes more than this share of its time limit would make runs flaky, so it is not waited for. */
const PATIENCE = 2 / 3;

/** Whether a line that is waited for has come. */
export type Sought = () => boolean;

/** Decides when a stretch is over. It waits for the lines that seem to be signals so far, and no longer. */
export class Pace {
  /** The nodes whose `ready` held at boot, so that it can be waited for. */
  readonly dependable = new Set<Node>();

  constructor(
    private readonly episode: Episode,
    private readonly experimentLog: ExperimentLog,
  ) {}

  /** To be asked before the action that it is about, which would else rule out all that has yet to come. */
  soughtOf(role: string): Sought[] {
    const { experimentLog } = this;
    const study = experimentLog.review();
    // The likeliest leader line may be wrong, and then the true one must not be cut off.
    return [
      ...readyCandidates(study, role).slice(0, 1),
      ...peerCandidates(study, role).slice(0, 1),
      ...leaderCandidates(study, role),
    ].map((one) => () => one.holds({ ...study, stretches: experimentLog.stretches }));
  }

  /** To be asked before an outage. Returns what waits, past the usual patience, until some line tells of a new leader. */
  takeoverOf(role: string): () => Promise<void> {
    const { experimentLog, episode } = this;
    const study = experimentLog.review();
    const candidates = leaderCandidates(study, role);
    const isOver = (): boolean =>
      candidates.length === 0 ||
      candidates.some((one) => one.holds({ ...study, stretches: experimentLog.stretches }));
    return () => this.wait(isOver, Math.max(0, episode.limits.boot - this.patienceMs));
  }

  async settle(sought: readonly Sought[], leastMs = 0): Promise<void> {
    const { cluster, owed, topology } = this.episode.observed;
    const endsAt = Date.now() + leastMs;
    const isDue = (node: Node): boolean =>
      this.dependable.has(node) && !node.isReady && owed.ready(node).length > 0;
    const isOver = (): boolean =>
      Date.now() >= endsAt &&
      this.isCalm(CALM_MS) &&
      !topology.running.some(isDue) &&
      sought.every((has) => has());
    await this.wait(isOver, Math.max(leastMs, this.patienceMs));
    await cluster.flush();
  }

  isCalm(ms: number): boolean {
    return Date.now() - this.experimentLog.lastNewsAt >= ms;
  }

  async wait(isOver: Sought, limitMs = this.patienceMs): Promise<void> {
    await poll(isOver, limitMs, this.episode.signal);
  }

  private get patienceMs(): number {
    const { detect, start } = this.episode.limits;
    return PATIENCE * Math.max(detect, start);
  }
}
