import { formatDuration } from "../duration.js";
import type { Expectation } from "../log/matching.js";
import { describeExpectation } from "../log/matching.js";
import { quoteRecord } from "../log/text.js";
import type { WatchOutcome } from "../log/watcher.js";
import type { Episode } from "./episode.js";
import type { Finding } from "./events.js";
import type { Owed } from "./owed-lines.js";

const MOST_LISTED = 20;

function findingOf(
  episode: Episode,
  outcome: WatchOutcome,
  expected: readonly Expectation[],
  timeoutMs: number,
): Finding | undefined {
  if (outcome.kind === "met") return undefined;
  if (outcome.kind === "order") {
    const details = outcome.lines.map((line, at) => ({ line, at })).sort((a, b) => a.line.seq - b.line.seq);
    return {
      kind: "order",
      message: `the lines came, but not in the order ${expected.map(describeExpectation).join(", then ")}`,
      details: details.map(({ line, at }) => `expected as number ${at + 1}: ${quoteRecord(line)}`),
    };
  }
  const { missing } = outcome;
  const details = missing.slice(0, MOST_LISTED).flatMap(({ expectation, nearest }) => {
    // Why a node is not ready shows in what it last said, more than in what is most like `ready`.
    const unready =
      expectation.name === "ready" && episode.rig.cluster.named(expectation.patterns[0]?.nodes?.[0]);
    const context = unready
      ? episode.lastLinesOf(unready)
      : nearest.map((line) => `nearest: ${quoteRecord(line)}`);
    return [`never came: ${describeExpectation(expectation)}`, ...context.map((line) => `  ${line}`)];
  });
  const first = missing[0] ? describeExpectation(missing[0].expectation) : "";
  const others = missing.length > 1 ? ` and ${missing.length - 1} more` : "";
  return {
    kind: "missing",
    message: `${first}${others} did not come within ${formatDuration(timeoutMs)}`,
    details,
    timedOut: true,
  };
}

/** Arms a watch, then acts. It is the only way to watch, so a line cannot come before its watch. */
export async function expectLines<T>(
  episode: Episode,
  owed: readonly Owed[],
  action: () => T | Promise<T>,
  options: { readonly strict?: boolean; readonly timeoutMs?: number } = {},
): Promise<T> {
  const { rig, signal } = episode;
  signal.throwIfAborted();
  const { strict } = options;
  // Lines in strict order come one after another, so their limits add up.
  const limits = owed.map(({ limit }) => episode.limits[limit]);
  const timeoutMs = options.timeoutMs ?? limits.reduce((a, b) => (strict ? a + b : Math.max(a, b)), 0);
  rig.logger.debug({ expected: owed.map(describeExpectation), strict, timeoutMs }, "watch armed");
  const actionFailed = new AbortController();
  const watching = rig.watcher
    .watch(owed, { timeoutMs, strict, signal: AbortSignal.any([signal, actionFailed.signal]) })
    .then(
      (outcome) => {
        const finding = findingOf(episode, outcome, owed, timeoutMs);
        if (finding) throw episode.fail(finding);
      },
      (error: unknown) => {
        throw actionFailed.signal.aborted ? error : episode.trouble(error);
      },
    );
  const acting = (async () => action())();
  acting.catch((error: unknown) => actionFailed.abort(error));
  const [, result] = await Promise.all([episode.track(watching), acting]);
  return result;
}
