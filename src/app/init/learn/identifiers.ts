// Some systems call a node by an id of their own making, which then has to be learnt as a fact.

import type { LogRecord } from "../../../log/record.js";
import { BoundedRegex } from "../../../log/regex/bounded.js";
import { phrasesAbout } from "../../../log/templates/phrases.js";
import type { Study, Subject } from "./study.js";

/** Long enough to be nothing else, with both letters and digits as a rule. */
const ID = /(?<![\w.:/-])(?=[\w-]*\d)[\da-z][\w-]{7,63}(?![\w-]|[.:/]\d)/gi;
const MOST_TRIED = 200;

export interface Identifiers {
  /** Its group is a node's id, in a line of that node. */
  readonly pattern: string;
  readonly ids: ReadonlyMap<string, string>;
}

function factPatterns({ message }: LogRecord): string[] {
  return [...message.slice(0, 1000).matchAll(ID)].flatMap(([id]) =>
    phrasesAbout(message, { names: { id } })
      .filter((phrase) => !phrase.startsWith("{"))
      .slice(0, 1)
      .map((phrase) => phrase.replace(/\{peer\.id\}.*/, "([\\w-]+)")),
  );
}

/** Each node must give one value, at its first boot and ever after, which is its alone and which others use too. */
function idsBy(
  pattern: string,
  subjects: readonly Subject[],
  { stretches }: Study,
): Map<string, string> | undefined {
  const regex = BoundedRegex.of(new RegExp(pattern));
  const lines = stretches.flatMap((stretch) => stretch.lines);
  const valuesOf = (name: string, among: readonly LogRecord[]): Set<string> =>
    new Set(among.flatMap(({ node, message }) => (node === name && regex.capture(message)) || []));
  const ids = new Map<string, string>();
  for (const { name } of subjects) {
    const [id] = valuesOf(name, stretches[0]?.lines ?? []);
    if (!id || valuesOf(name, lines).size > 1 || [...ids.values()].includes(id)) return undefined;
    if (!lines.some(({ node, message }) => node !== name && message.includes(id))) return undefined;
    ids.set(name, id);
  }
  return ids;
}

/** The earliest line that tells, since a node speaks of itself before it speaks of others. */
export function findIdentifiers(study: Study, subjects: readonly Subject[]): Identifiers | undefined {
  const own = study.stretches[0]?.lines.filter(({ node }) => node === subjects[0]?.name) ?? [];
  for (const pattern of [...new Set(own.flatMap(factPatterns))].slice(0, MOST_TRIED)) {
    const ids = subjects.length > 1 && idsBy(pattern, subjects, study);
    if (ids) return { pattern, ids };
  }
  return undefined;
}
