import { distance } from "fastest-levenshtein";

const MOST_LISTED = 30;

/** A sentence for an unknown name: the likely spelling, or else the names that exist. */
export function suggest(name: string, known: readonly string[]): string {
  const [closest] = known
    .map((word) => ({ word, edits: distance(name.toLowerCase(), word.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  if (!closest) return "There are none.";
  if (closest.edits <= Math.max(2, name.length / 3) && closest.edits < name.length) {
    return `Did you mean "${closest.word}"?`;
  }
  return `Choose from: ${known.slice(0, MOST_LISTED).join(", ")}${known.length > MOST_LISTED ? ", ..." : "."}`;
}

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
