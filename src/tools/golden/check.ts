import { existsSync } from "node:fs";
import { HarnessError, messageOf, UsageError } from "../../base/errors.js";
import { ServerProvider } from "./boot/server-provider.js";
import { chooseSessions } from "./file/load.js";
import { type Judgement, judgeCandidate, judgeReference } from "./judge.js";
import { requireJunitPlace, writeJunit } from "./junit.js";
import { inLanes } from "./lanes.js";
import type { Mask, Session, SideName, Suite } from "./model.js";
import type { Options } from "./options.js";
import { readEntries, readRecording, writeRecording } from "./recording.js";
import { type GoldenResult, type SessionResult, verdictOf } from "./result.js";
import type { Take } from "./transcript.js";

export interface Listener {
  readonly onSession?: (result: SessionResult) => void;
  readonly onProgress?: (text: string) => void;
}

function hasSide({ sessions }: Suite, side: SideName): boolean {
  return sessions.every(({ boots }) => boots[side]);
}

export function requireSide(suite: Suite, side: SideName, purpose: string): void {
  if (!hasSide(suite, side)) throw new UsageError(`${suite.file}: a ${side} is required ${purpose}.`);
}

/** Holds the candidate to the reference or to its recording or, with `record`, makes that recording. */
export async function checkSuite(
  suite: Suite,
  options: Options,
  listener: Listener = {},
): Promise<GoldenResult> {
  const { record, signal } = options;
  const startedAt = performance.now();
  const chosen = chooseSessions(suite, options.only);
  requireSide(suite, record ? "reference" : "candidate", record ? "to record" : "to compare");
  if (record) readEntries(suite);
  if (options.junit) requireJunitPlace(options.junit);
  const recorded =
    options.recorded || !hasSide(suite, "reference") ? readRecording(suite, chosen) : undefined;
  const provider = new ServerProvider(suite.here, signal, listener.onProgress ?? (() => {}));
  const takes = new Map<Session, Take>();
  const [tried, used] = [new Set<Mask>(), new Set<Mask>()];

  const advise = (error: unknown): never => {
    if (record || !existsSync(suite.recording)) throw error;
    throw new HarnessError(`${messageOf(error)}. To use its recording instead, add --recorded`);
  };
  const judge = async (session: Session, lane: number): Promise<Judgement> => {
    const reference =
      recorded?.get(session) ?? (await provider.play(lane, session, "reference").catch(advise));
    const invalid = judgeReference(session, reference, used);
    if (invalid) return invalid;
    for (const mask of session.masks) if (mask.sessions?.includes(session.name) ?? true) tried.add(mask);
    if (!record)
      return judgeCandidate(session, reference, await provider.play(lane, session, "candidate", reference), {
        used,
      });
    takes.set(session, reference);
    return { verdict: "pass", details: [] };
  };
  const play = async (session: Session, lane: number): Promise<SessionResult[]> => {
    const from = performance.now();
    const judgement = await judge(session, lane).catch((error: unknown): Judgement | undefined =>
      signal?.aborted ? undefined : { verdict: "error", message: messageOf(error), details: [] },
    );
    if (!judgement) return [];
    const result = { name: session.name, ...judgement, ms: Math.round(performance.now() - from) };
    listener.onSession?.(result);
    return [result];
  };

  const sessions = (await inLanes(chosen, options.jobs, play).finally(() => provider.close())).flat();
  const verdict = signal?.aborted ? "interrupted" : verdictOf(sessions);
  const saves = record && verdict === "pass";
  if (saves) writeRecording(suite, takes);
  const result: GoldenResult = {
    ...{ name: suite.name, verdict, sessions },
    unusedMasks: [...tried].flatMap((mask) => (used.has(mask) ? [] : mask.label)),
    ...(saves && { recorded: suite.recording }),
    ms: Math.round(performance.now() - startedAt),
  };
  if (options.junit) writeJunit(options.junit, result);
  return result;
}
