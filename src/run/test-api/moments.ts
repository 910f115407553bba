// Learns which lines mark a rare phase of a node, and waits for one, so that a fault can strike inside that phase.

import { deferred, race, TIMED_OUT } from "../../base/deadline.js";
import { printable } from "../../base/printable.js";
import { gistOf } from "../../log/templates/message-template.js";
import type { System } from "../../system/system.js";
import type { Episode } from "../judge/episode.js";
import { wholeNumbersFrom } from "../plan/draws.js";

/** A moment is awaited for so many times the system's `hold`. */
const HOLDS = 2;
/** A template that comes in at most this share of the waits is always taken, and a commoner one ever less often. */
const RARE_SHARE = 0.1;
/** What is recorded for a wait in vain, so that a replay waits in vain too. No template has a bare number. */
const NO_MOMENT = "0 lines";
const [MOST_TEMPLATES, READ_CHARS, ROLL] = [5000, 600, 1e6];

/** How often each template has come during a wait, and how often it has ended one. */
export class Moments {
  private readonly templates = new Map<string, { seen: number; taken: number }>();
  private waits = 0;
  private taken = 0;

  /** Begins a wait. Returns the test of whether a line of this template is to end it. */
  begin(): (template: string) => boolean {
    const wait = ++this.waits;
    const judged = new Set<string>();
    return (template) => {
      const counts = this.templates.get(template) ?? { seen: 0, taken: 0 };
      if (judged.has(template) || (counts.seen === 0 && this.templates.size === MOST_TEMPLATES)) return false;
      judged.add(template);
      this.templates.set(template, counts);
      const rarity = Math.min(1, (RARE_SHARE * this.waits) / ++counts.seen);
      // Otherwise the first line of a phase would shadow all that follow it.
      const freshness = Math.min(1, (1 + this.taken / this.templates.size) / (1 + counts.taken)) ** 2;
      if (wholeNumbersFrom(`${wait} ${template}`)(1, ROLL) > ROLL * rarity * freshness) return false;
      counts.taken++;
      this.taken++;
      return true;
    };
  }
}

const ofRun = new WeakMap<System, Moments>();

/** Resolves with the name of the node that logged the line. A replay waits for a line of the recorded template. */
export async function awaitMoment(episode: Episode, name: string): Promise<string | undefined> {
  const { system, cluster, secrets } = episode.observed;
  const moments = ofRun.get(system) ?? new Moments();
  ofRun.set(system, moments);
  const { pinned, record } = episode.draws.observe(name);
  const isTaken = pinned === undefined ? moments.begin() : (template: string) => template === pinned;
  const found = deferred<string>();
  let isOver = false;
  const stop = cluster.store.subscribe(({ node, message }) => {
    if (isOver || node === undefined) return;
    const template = gistOf(printable(secrets.inText(message).slice(0, READ_CHARS)));
    isOver = template !== "" && isTaken(template);
    if (!isOver) return;
    record(template);
    found.resolve(node);
  });
  const node = await race(found.promise, HOLDS * system.holdMs, episode.signal).finally(stop);
  if (node !== TIMED_OUT) return node;
  record(NO_MOMENT);
  return undefined;
}
