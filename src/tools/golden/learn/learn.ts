import { messageOf } from "../../../base/errors.js";
import { ServerProvider } from "../boot/server-provider.js";
import { type Listener, requireSide } from "../check.js";
import { chooseSessions } from "../file/load.js";
import { comparable, type Judgement, judgeCandidate, judgeReference } from "../judge.js";
import { inLanes } from "../lanes.js";
import type { Mask, Session, Suite } from "../model.js";
import type { Options } from "../options.js";
import type { SessionResult } from "../result.js";
import type { Take } from "../transcript.js";
import { type Proposal, propose, type Sample } from "./proposals.js";
import { isShuffled } from "./read-masks.js";

/** Many servers count in whole seconds, of which a quick run may see 0 or 1. */
const PAUSE_MS = 2100;
const MAX_PAUSES = 3;

export interface LearnedMasks {
  readonly proposals: readonly Proposal[];
  /** `pass` for a session whose runs all agree under its own masks and those proposed. */
  readonly sessions: readonly SessionResult[];
}

/** The same session with pauses between its sends. Quick runs would agree by chance on an uptime or an idle time of 0. */
function slowed(session: Session): Session {
  const sends = session.steps.filter(({ send }) => send);
  const every = Math.ceil(sends.length / MAX_PAUSES);
  const paused = new Set(sends.filter((_, at) => at % every === 0));
  return {
    ...session,
    steps: session.steps.map((step) =>
      paused.has(step) ? { ...step, waitMs: (step.waitMs ?? 0) + PAUSE_MS } : step,
    ),
    timing: { ...session.timing, timeoutMs: session.timing.timeoutMs + MAX_PAUSES * PAUSE_MS },
  };
}

/** Whether the proposed masks are enough for the session. */
function review({ session: own, takes }: Sample, masks: readonly Mask[]): Judgement {
  const session = { ...own, masks: [...own.masks, ...masks] };
  const [first = { reads: [] }, ...others] = takes;
  const invalid = judgeReference(session, first);
  if (invalid) return invalid;
  const differing = others
    .map((take) => judgeCandidate(session, first, take, { who: "another run" }))
    .find(({ verdict }) => verdict !== "pass");
  if (!differing) return { verdict: "pass", details: [] };
  const shuffles = first.reads.some((_, at) =>
    isShuffled(
      takes.map(({ reads }) => reads.slice(at, at + 1).flatMap((read) => comparable(session, read))),
    ),
  );
  const advice = shuffles
    ? "the order of lines varies, which no mask hides. Ask for them sorted"
    : "no narrow mask covers that";
  return { ...differing, verdict: "invalid", message: `${differing.message}: ${advice}` };
}

/** Runs the reference against itself, `runs` times and once more slowly, and proposes masks for what varies. */
export async function learn(
  suite: Suite,
  options: Options,
  runs: number,
  { onProgress }: Listener = {},
): Promise<LearnedMasks> {
  const chosen = chooseSessions(suite, options.only);
  requireSide(suite, "reference", "to learn from");
  const provider = new ServerProvider(suite.here, options.signal, onProgress ?? (() => {}));
  // A session's runs get different lanes where there are several, so that what varies with the lane shows too.
  const plays = chosen.flatMap((session) => [slowed(session), ...Array<Session>(runs).fill(session)]);
  const played = await inLanes(plays, options.jobs, async (session, lane) => {
    const from = performance.now();
    const take: Take | Error = await provider
      .play(lane, session, "reference")
      .catch((error) => new Error(messageOf(error)));
    return { take, time: Date.now(), ms: performance.now() - from };
  }).finally(() => provider.close());

  const outcomes = chosen.map((session, at) => {
    const own = played.slice(at * (runs + 1), (at + 1) * (runs + 1));
    const [slow, ...takes] = own.map(({ take }) => take);
    const faultOf = (take: Take | Error | undefined): Judgement | undefined =>
      take instanceof Error
        ? { verdict: "error", message: take.message, details: [] }
        : take && judgeReference(session, take);
    // A server may rightly lose patience with the slow run.
    const sample = {
      session,
      takes: takes as Take[],
      slow: faultOf(slow) ? undefined : (slow as Take),
      time: own.at(-1)?.time ?? 0,
    };
    return { sample, fault: takes.map(faultOf).find(Boolean), ms: Math.max(...own.map(({ ms }) => ms)) };
  });
  const proposals = propose(outcomes.flatMap(({ sample, fault }) => (fault ? [] : sample)));
  const masks = proposals.map(({ mask }) => mask);
  return {
    proposals,
    sessions: outcomes.map(({ sample, fault, ms }) => ({
      name: sample.session.name,
      ...(fault ?? review(sample, masks)),
      ms,
    })),
  };
}
