// The states that a strategy sees. Only one has a process. Any other is reached anew, by a fresh copy that is
// given the same choices, so memory does not grow with the states that a strategy holds on to.
import pLimit from "p-limit";
import { messageOf } from "../../../base/errors.js";
import type { FieldFinding, TraceStep } from "../finding.js";
import type { Choice, State, TraceLevel, Transition } from "./decision.js";
import { cut, type FindingKind, type Stop } from "./stops.js";
import type { PathStep } from "./walker.js";

const MOST_DEPTH = 1000;

export interface Walk {
  step(index?: number): Promise<PathStep>;
  end(): Promise<void>;
}

/** Hears of each path that is over, and of each finding. */
export interface ExplorationListener {
  ended(stop: Stop, choices: readonly Choice[]): void;
  found(finding: Omit<FieldFinding, "snapshot">): void;
}

interface Place extends PathStep {
  readonly from?: { readonly place: Place; readonly choice: Choice };
}

function pathTo(place: Place): Place[] {
  const path = [place];
  for (let at = place.from; at; at = at.place.from) path.push(at.place);
  return path.reverse();
}

const choicesTo = (place: Place): Choice[] => pathTo(place).flatMap(({ from }) => from?.choice ?? []);

function isSameChoice(one: Stop, other: Stop): boolean {
  if (one.kind !== "choice" || other.kind !== "choice") return false;
  return one.name === other.name && one.values.length === other.values.length;
}

export class Exploration {
  private readonly turns = pLimit(1);
  private present: { readonly walk: Walk; place?: Place } | undefined;

  constructor(
    private readonly begin: () => Promise<Walk>,
    private readonly listener: ExplorationListener,
  ) {}

  start(): Promise<State> {
    return this.turns(async () => this.arrive(await (await this.fresh()).step()));
  }

  /** After the step that is under way. */
  close(): Promise<void> {
    return this.turns(() => this.leave());
  }

  private async leave(): Promise<void> {
    const { present } = this;
    this.present = undefined;
    await present?.walk.end();
  }

  private async fresh(): Promise<Walk> {
    await this.leave();
    this.present = { walk: await this.begin() };
    return this.present.walk;
  }

  private async stepFrom(place: Place, choice: Choice): Promise<Place> {
    const from = { place, choice };
    if (pathTo(place).length > MOST_DEPTH)
      return { from, output: [], stop: cut(`it made more than ${MOST_DEPTH} choices`) };
    if (this.present?.place === place) return { ...(await this.present.walk.step(choice.index)), from };
    const walk = await this.fresh();
    for (const before of pathTo(place)) {
      const step = await walk.step(before.from?.choice.index);
      // What goes wrong only now and then is charged to the choices that were really made.
      if (step.stop.kind === "finding" || step.stop.kind === "cut") return { ...step, from: before.from };
      if (!isSameChoice(step.stop, before.stop))
        return { ...step, from, stop: cut("the same choices did not lead to the same place twice") };
    }
    return { ...(await walk.step(choice.index)), from };
  }

  private async arrive(place: Place): Promise<State> {
    const { stop } = place;
    if (stop.kind === "choice" && this.present) this.present.place = place;
    else {
      if (stop.kind === "finding") this.report(place, stop.cause, stop.message, stop.stack);
      this.listener.ended(stop, choicesTo(place));
      await this.leave();
    }
    return this.stateAt(place);
  }

  private report(place: Place, kind: FindingKind, error: string, stack: readonly string[] = []): void {
    const trace = pathTo(place).map(
      ({ from, output, stop }): TraceStep => ({
        choice: from?.choice,
        at: from?.place.stop.stack?.[0],
        output,
        view: stop.view,
      }),
    );
    this.listener.found({ choices: choicesTo(place).map(({ value }) => value), error, kind, stack, trace });
  }

  private stateAt(place: Place): State {
    const { stop } = place;
    const offered =
      stop.kind === "choice" ? stop.values.map((value, index) => ({ name: stop.name, index, value })) : [];
    const proceed = async (given: Choice, level: TraceLevel): Promise<Transition> => {
      const choice = offered[given?.index];
      if (!choice || choice.name !== given.name)
        throw new TypeError(
          "proceedWithChoice needs one of the choices that getCurrentChoices gave for that state",
        );
      const step = await this.stepFrom(place, choice);
      const state = await this.arrive(step);
      const frames = level >= 2 ? (step.stop.stack ?? []).map((frame) => `at ${frame}`) : [];
      return {
        state,
        outcome: step.stop.kind,
        message: "message" in step.stop ? step.stop.message : undefined,
        trace: level >= 1 ? [...step.output, ...frames] : [],
      };
    };
    return {
      choices: choicesTo(place),
      view: stop.view,
      getCurrentChoices: () => [...offered],
      proceedWithChoice: (choice, level = 0) => this.turns(() => proceed(choice, level)),
      reportError: (error) => this.report(place, "reported", messageOf(error)),
    };
  }
}
