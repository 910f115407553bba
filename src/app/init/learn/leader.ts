import { mentions, phrasesOf } from "../../../log/templates/phrases.js";
import { type Candidate, isOutage, matcherOf, ranked, type Study, subjectsOf } from "./study.js";
import { clarity } from "./vocabulary.js";

interface Succession {
  /** Whether another node logged it each time that the leader went. */
  readonly isSound: boolean;
  /** How long each of those took. */
  readonly takeoversMs: readonly number[];
  /** How often it was logged with the leader still there. */
  readonly needless: number;
  /** Whether two nodes ever logged it at once, so that the log left open who leads. */
  readonly wasContested: boolean;
  /** Nothing, if that is in doubt. */
  readonly leader: string | undefined;
}

export type Leader = Candidate & Succession;

/** Claims that are closer than this may have crossed on their way. */
const CONTEST_MS = 300;

function follower(pattern: string, names: readonly string[]): (study: Study) => Succession {
  const matches = matcherOf(pattern);
  return ({ stretches }) => {
    const takeoversMs: number[] = [];
    let [isSound, needless, wasContested] = [true, 0, false];
    let leader: string | undefined;
    let deposed: string | undefined;
    for (const stretch of stretches) {
      const { action, targets, from } = stretch;
      if (action === "desert" && names.includes(targets[0] ?? "")) break;
      const away = isOutage(stretch) ? targets : [];
      const claims = stretch.lines.filter(
        (line) => names.includes(line.node ?? "") && !away.includes(line.node ?? "") && matches(line),
      );
      const [first, last] = [claims[0], claims.at(-1)];
      const isVacant = leader !== undefined && away.includes(leader);
      if (!isVacant && action !== "boot") needless += claims.length;
      else if (!first) isSound = false;
      else if (isVacant) takeoversMs.push(first.time - from);
      const isContested = claims.some(
        ({ node, time }) => node !== last?.node && (last?.time ?? 0) - time < CONTEST_MS,
      );
      // A leader that was only frozen or cut off may stay in office without a word.
      const isInDoubt = isContested || (action === "heal" && deposed !== undefined);
      deposed = isVacant ? leader : undefined;
      leader = isInDoubt ? undefined : (last?.node ?? leader);
      wasContested ||= isContested;
    }
    return { isSound, takeoversMs, needless, wasContested, leader };
  };
}

/** The lines that speak of leading, and that another node logs whenever the last to log one goes, best first. */
export function leaderCandidates(study: Study, role: string): Leader[] {
  const peers = subjectsOf(study, role);
  const names = peers.map(({ name }) => name);
  const phrases = (peers.length > 1 ? (study.stretches[0]?.lines ?? []) : [])
    .filter(
      ({ node, message }) => names.includes(node ?? "") && clarity("leader", message.slice(0, 1000)) > 0,
    )
    .filter(
      ({ node, message }) =>
        !mentions(
          message,
          study.subjects.filter(({ name }) => name !== node),
        ),
    )
    .flatMap(({ message }) => phrasesOf(message))
    .filter((phrase) => clarity("leader", phrase) > 0);
  const sound = [...new Set(phrases)].flatMap((pattern) => {
    const follow = follower(pattern, names);
    const succession = follow(study);
    return succession.isSound
      ? { ...succession, pattern, holds: (later: Study) => follow(later).isSound }
      : [];
  });
  return ranked(sound, ({ pattern, needless }) => [-needless, clarity("leader", pattern), -pattern.length]);
}
