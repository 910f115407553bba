// The debugging interface: a unit test walks one path of the validation code, in its own process.
import { inspect } from "node:util";
import type { Runtime } from "./orders.js";
import { replaceRuntime } from "./search/choice.js";
import { labelsOf } from "./search/labels.js";

const REASONS = ["snapshot", "choice"] as const;
type Reason = (typeof REASONS)[number];

/** Where the program stands still, while the function that was given to `pauseAt` runs. */
export interface Pause {
  readonly reason: Reason;
  readonly name: string;
  /** What can be given to `proceedWith`. At a snapshot, nothing. */
  readonly choices: readonly unknown[];
  /** What the `view` of the snapshot gives now. */
  readonly view: unknown;
}

type Listener = (pause: Pause) => void;

class Debugger implements Runtime {
  /** Under `undefined`, the point for any name. */
  readonly points = { snapshot: new Map<unknown, Listener>(), choice: new Map<unknown, Listener>() };
  answers: unknown[] = [];
  /** As in a copy, the later laps of a loop need no answers. */
  private hasLapped = false;
  private snapshot: { readonly name: string; readonly view: (() => unknown) | undefined } | undefined;

  desireSnapshot(name: string, view: (() => unknown) | undefined): void {
    const listener = this.listenerAt("snapshot", name);
    this.hasLapped ||= name === this.snapshot?.name;
    if (!listener || this.snapshot) return;
    this.snapshot = { name, view };
    listener({ reason: "snapshot", name, choices: [], view: view?.() });
  }

  isValidationRun(): boolean {
    return this.snapshot !== undefined;
  }

  choose(choices: readonly unknown[], name: string): number {
    const listener = this.snapshot && this.listenerAt("choice", name);
    if (!listener) return 0;
    listener({ reason: "choice", name, choices, view: this.snapshot?.view?.() });
    const labels: unknown[] = labelsOf(choices);
    const offered = `The choice "${name}" offers ${labels.map((label) => JSON.stringify(label)).join(", ")}.`;
    if (this.answers.length === 0 && this.hasLapped) return 0;
    if (this.answers.length === 0) throw new Error(`Nothing was given to proceedWith. ${offered}`);
    const answer = this.answers.shift();
    // A label first, as that is what a finding holds.
    const at = labels.includes(answer)
      ? labels.indexOf(answer)
      : choices.findIndex((one) => Object.is(one, answer));
    if (at < 0) throw new Error(`Cannot proceed with ${inspect(answer)}. ${offered}`);
    return at;
  }

  remove(reason: Reason, name: string | undefined): void {
    if (name === undefined) this.points[reason].clear();
    else this.points[reason].delete(name);
    if (!this.snapshot || this.listenerAt("snapshot", this.snapshot.name)) return;
    this.snapshot = undefined;
    this.answers = [];
    this.hasLapped = false;
  }

  private listenerAt(reason: Reason, name: string): Listener | undefined {
    return this.points[reason].get(name) ?? this.points[reason].get(undefined);
  }
}

let session: { readonly own: Debugger; readonly before: Runtime | undefined } | undefined;

function debuggerFor(call: string, reason: Reason): Debugger {
  if (!REASONS.includes(reason))
    throw new TypeError(`${call}: the reason is "snapshot" or "choice", not ${inspect(reason)}`);
  if (session) return session.own;
  const own = new Debugger();
  session = { own, before: replaceRuntime(own) };
  return own;
}

/**
 * At a `snapshot` of this name, this very process becomes a validation run. At a `choice` of this name in
 * that run, it takes the next value that was given to `proceedWith`. Without a name, at any.
 */
export function pauseAt(reason: Reason, name?: string, onPause: (pause: Pause) => void = () => {}): void {
  debuggerFor("pauseAt", reason).points[reason].set(name, onPause);
}

/** Removes a pause, or without a name all for that reason. With that of its snapshot, a validation run ends. */
export function noPauseAt(reason: Reason, name?: string): void {
  const own = debuggerFor("noPauseAt", reason);
  own.remove(reason, name);
  if (own.points.snapshot.size + own.points.choice.size > 0) return;
  replaceRuntime(session?.before);
  session = undefined;
}

/** Answers the choice that the program has paused at, or else the next. Takes a value, or a finding's name for one. */
export function proceedWith(choice: unknown): void {
  if (!session) throw new Error('proceedWith needs a pause: call pauseAt("choice") first');
  session.own.answers.push(choice);
}
