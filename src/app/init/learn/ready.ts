import { mentions, phrasesOf } from "../../../log/templates/phrases.js";
import { type Candidate, matcherOf, ranked, type Study, subjectsOf } from "./study.js";
import { clarity } from "./vocabulary.js";

const MOST_TRIED = 400;

const LEAST_WORDS = 4;

/** The phrase without its last word, its last two, and so on, for as long as it says that a node is ready. */
function shortened(phrase: string): string[] {
  const shorter = phrase.replace(/ [\w-]+$/, "");
  const isOfUse =
    shorter !== phrase && shorter.split(" ").length >= LEAST_WORDS && clarity("ready", shorter) > 0;
  return isOfUse ? [shorter, ...shortened(shorter)] : [];
}

/** A slow node may end its start only in the rest that follows the boot. */
function withLongBoot(study: Study): Study {
  const [boot, rest, ...later] = study.stretches;
  return boot && rest?.action === "rest"
    ? { ...study, stretches: [{ ...boot, lines: [...boot.lines, ...rest.lines] }, ...later] }
    : study;
}

export interface Ready extends Candidate {
  readonly isClear: boolean;
}

/** The lines that every start of a node of this role has logged, and nothing else has, best first. */
export function readyCandidates(whole: Study, role: string): Ready[] {
  const study = withLongBoot(whole);
  const names = subjectsOf(study, role).map(({ name }) => name);
  const others = study.subjects.filter(({ name }) => name !== names[0]);
  const atBoot = study.stretches[0]?.lines.filter(({ node }) => node === names[0]) ?? [];
  const places = new Map(
    atBoot.flatMap(({ message }, at) =>
      mentions(message, others) ? [] : phrasesOf(message).map((phrase) => [phrase, at] as const),
    ),
  );
  const phrases = ranked([...places], ([phrase, at]) => [at, -phrase.length]).map(([phrase]) => phrase);
  // A primary and its replicas may say that they are ready in words that only begin alike.
  const beginnings = phrases.filter((phrase) => clarity("ready", phrase) > 0).flatMap(shortened);
  const best = ranked([...new Set([...phrases, ...beginnings])], (phrase) => [clarity("ready", phrase)]);
  return best.slice(0, MOST_TRIED).flatMap((pattern) => {
    const matches = matcherOf(pattern);
    const holds = (later: Study): boolean =>
      withLongBoot(later)
        .stretches.filter(({ action }) => ["boot", "start", "reunion"].includes(action))
        .every(({ targets, lines }) =>
          names.every(
            (name) => !targets.includes(name) || lines.some((line) => line.node === name && matches(line)),
          ),
        );
    if (!holds(study)) return [];
    const lives = study.stretches.flatMap(({ lines }) =>
      lines.flatMap((line) =>
        names.includes(line.node ?? "") && matches(line) ? `${line.node} ${line.life}` : [],
      ),
    );
    const isClear = clarity("ready", pattern) > 0;
    return isClear || new Set(lives).size === lives.length ? { pattern, holds, isClear } : [];
  });
}
