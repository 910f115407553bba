import { sleep } from "../../base/deadline.js";
import type { ChurnEvent } from "../../journal/events.js";
import type { LogRecord } from "../../log/record.js";
import { gistOf } from "../../log/templates/message-template.js";
import { phrasesOf } from "../../log/templates/phrases.js";
import { quoteRecord } from "../../log/text.js";
import type { Episode } from "../judge/episode.js";
import { withoutTraffic } from "../workload/judging.js";
import { isComplaint, likelyChatter, likelyEnding } from "./churn-advice.js";
import type { ObservedCluster } from "./observed-cluster.js";

/** A test's aftermath is listened to on its first run, and then each time that its runs have grown so much. */
const WATCH_FACTOR = 4;
/** Lines that go on for so many times the aftermath have no end to wait for. */
const MOST_AFTERMATHS = 10;
const LINES_SHOWN = 5;
const LINES_COMPARED = 2000;
const MAX_TEMPLATES = 10_000;

interface Judged {
  readonly iteration: number;
  readonly test: string;
  /** When, in milliseconds since the epoch, and at which place in the log. */
  readonly time: number;
  readonly position: number;
  /** If its aftermath was listened to: the place in the log at which that ended. */
  watchedUpTo?: number;
  hadChurn: boolean;
}

function remember(templates: Set<string>, lines: readonly LogRecord[]): void {
  for (const { message } of lines) if (templates.size < MAX_TEMPLATES) templates.add(gistOf(message));
}

/**
 * Finds the lines that come after a test was judged. In the next test they cannot be told from that test's own,
 * so now and then nothing is done for a while after a test. What comes then is late, and is known when it
 * comes again after that test, as long as no test logs the same in its own time.
 */
export class ChurnWatch {
  private readonly runs = new Map<string, { count: number; watchAt: number; readonly late: Set<string> }>();
  private readonly ordinary = new Set<string>();
  private previous: Judged | undefined;
  private latest: Judged | undefined;
  private found: ChurnEvent[] = [];

  constructor(private readonly observed: ObservedCluster) {}

  /** The last step of a test that has been judged. It takes time only if the test's aftermath is due. */
  async afterTest(episode: Episode, iteration: number, test: string): Promise<void> {
    const { system, cluster, topology } = this.observed;
    const { position } = cluster.store;
    this.reviewOverlap(position);
    const judged: Judged = { iteration, test, time: Date.now(), position, hadChurn: false };
    this.latest = judged;
    const runs = this.runsOf(test);
    // Nodes without quorum rightly go on trying to find one.
    if (!episode.hasActed || !topology.hasQuorum || system.aftermathMs === 0 || ++runs.count < runs.watchAt)
      return;
    runs.watchAt = runs.count * WATCH_FACTOR;
    let [seenUpTo, rounds] = [position, 0];
    for (let isQuiet = false; !isQuiet && rounds <= MOST_AFTERMATHS; rounds++) {
      await withoutTraffic(episode, () => sleep(system.aftermathMs, episode.signal));
      await cluster.flush();
      isQuiet = this.linesSince(seenUpTo).length === 0;
      seenUpTo = cluster.store.position;
    }
    judged.watchedUpTo = seenUpTo;
  }

  /** Closes an iteration. Returns the churn that it brought to light, and the churning test before it, if any. */
  conclude(passed: boolean): { events: ChurnEvent[]; after?: Pick<ChurnEvent, "iteration" | "test"> } {
    const { latest, previous } = this;
    if (latest) {
      const lines = this.linesSince(latest.position);
      remember(this.runsOf(latest.test).late, lines);
      this.charge(
        latest,
        lines,
        lines.some(({ time }) => time - latest.time > MOST_AFTERMATHS * this.observed.system.aftermathMs),
      );
    } else this.reviewOverlap(this.observed.cluster.store.position);
    const suspect = passed ? undefined : previous;
    // The next run of the test before a failure shows whether it leaves any churn.
    if (suspect) this.runsOf(suspect.test).watchAt = 0;
    this.previous = passed ? latest : undefined;
    this.latest = undefined;
    return {
      events: this.found.splice(0),
      after:
        suspect && this.leavesChurn(suspect)
          ? { iteration: suspect.iteration, test: suspect.test }
          : undefined,
    };
  }

  /** The cluster is new, so nothing is left over from the last test. */
  forgetPrevious(): void {
    this.previous = undefined;
  }

  /** The next test may have cut the late lines off, so a test that has left some before is taken to have again. */
  private leavesChurn({ test, hadChurn, watchedUpTo }: Judged): boolean {
    return hadChurn || (watchedUpTo === undefined && this.runsOf(test).late.size > 0);
  }

  /** Looks through this test's lines for late ones of the test before. */
  private reviewOverlap(upTo: number): void {
    const { previous } = this;
    if (!previous) return;
    const lines = this.linesSince(previous.watchedUpTo ?? previous.position).filter(({ seq }) => seq <= upTo);
    const { late } = this.runsOf(previous.test);
    const isLate = ({ message }: LogRecord): boolean => {
      const template = gistOf(message);
      return late.has(template) && !this.ordinary.has(template);
    };
    if (previous.watchedUpTo !== undefined) remember(this.ordinary, lines);
    else if (late.size > 0) this.charge(previous, lines.filter(isLate), false);
  }

  private charge(judged: Judged, lines: readonly LogRecord[], endless: boolean): void {
    const last = lines.at(-1);
    if (!last) return;
    judged.hadChurn = true;
    const { secrets, cluster } = this.observed;
    const telling = endless
      ? likelyChatter(lines)
      : likelyEnding(lines, cluster.store.since(0).slice(-LINES_COMPARED));
    this.found.push({
      type: "churn",
      iteration: judged.iteration,
      test: judged.test,
      count: lines.length,
      lines: lines.slice(-LINES_SHOWN).map(quoteRecord),
      lateMs: Math.max(0, last.time - judged.time),
      pattern: telling && phrasesOf(secrets.inText(telling.message)).at(-1),
      ...(endless && lines.some((line) => isComplaint(line)) && { hasErrors: true }),
      ...(endless && { endless }),
    });
  }

  private linesSince(position: number): LogRecord[] {
    return this.observed.cluster.store.since(position).filter((line) => !this.observed.seen.isChatter(line));
  }

  private runsOf(test: string): { count: number; watchAt: number; readonly late: Set<string> } {
    const runs = this.runs.get(test) ?? { count: 0, watchAt: 1, late: new Set<string>() };
    this.runs.set(test, runs);
    return runs;
  }
}
