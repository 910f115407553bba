import { phrasesOf } from "../../../log/templates/phrases.js";
import { isOutage, type Stretch, type Study } from "./study.js";

/** Lines that are closer than this are one burst. */
const BURST_MS = 50;
const LEAST_SPAN_MS = 1500;
/** A line must have come again so often: on one node, or once each on several. */
const LEAST_REPEATS = 2;
/** A retry may back off, so the next one can be so much later than the longest gap so far. */
const BACK_OFF = 2.5;

/** How often a line came again, if it went on to the end with no sign of stopping. */
function repeatsOf(times: readonly number[], end: number): number {
  const gaps = times.slice(1).map((time, at) => time - (times[at] ?? 0));
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  const goesOn = last - first >= LEAST_SPAN_MS && end - last <= BACK_OFF * Math.max(...gaps);
  return goesOn ? gaps.filter((gap) => gap > BURST_MS).length : 0;
}

/** When each node that stayed logged each kind of line, with a wide pattern for that kind. */
function seriesIn({ lines, targets }: Stretch): Iterable<{ phrase: string; times: number[] }> {
  const series = new Map<string, { phrase: string; times: number[] }>();
  for (const { node, message, time } of lines) {
    const phrases = targets.includes(node ?? "") ? [] : phrasesOf(message, 3);
    if (!phrases[0]) continue;
    const key = `${node} ${phrases.at(-1)}`;
    const one = series.get(key) ?? { phrase: phrases[0], times: [] };
    series.set(key, one);
    one.times.push(time);
  }
  return series.values();
}

/** Patterns for what a node logs over and over while nothing happens, or while a peer is away. */
export function findChatter({ stretches }: Study): string[] {
  const repeats = new Map<string, number>();
  for (const stretch of stretches.filter((one) => one.action === "rest" || isOutage(one)))
    for (const { phrase, times } of seriesIn(stretch))
      repeats.set(phrase, (repeats.get(phrase) ?? 0) + repeatsOf(times, stretch.to));
  const found = [...repeats].flatMap(([phrase, count]) => (count >= LEAST_REPEATS ? phrase : []));
  return found.filter((phrase) => !found.some((wider) => wider !== phrase && phrase.startsWith(wider)));
}
