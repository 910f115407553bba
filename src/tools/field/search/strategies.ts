// The shipped strategies. They use nothing that a user's cannot.
import type { Choice, State, Strategy } from "./decision.js";

async function depthFirst(state: State): Promise<void> {
  for (const choice of state.getCurrentChoices())
    await depthFirst((await state.proceedWithChoice(choice)).state);
}

async function breadthFirst(start: State): Promise<void> {
  for (let level = [start]; level.length > 0; ) {
    const below: State[] = [];
    for (const state of level)
      for (const choice of state.getCurrentChoices())
        below.push((await state.proceedWithChoice(choice)).state);
    level = below;
  }
}

/** The ways on from a state that still lead to a path not yet walked. */
type Open = { readonly choice: Choice; next?: { readonly state: State; readonly open: Open } }[];

const openAt = (state: State): Open => state.getCurrentChoices().map((choice) => ({ choice }));

/** Walks from the start to an end, over and over, and never the same path twice. */
const atRandom: Strategy = async (start, { random }) => {
  const walk = async (state: State, open: Open): Promise<void> => {
    const at = Math.floor(random() * open.length);
    const way = open[at];
    if (!way) return;
    if (!way.next) {
      const { state: reached } = await state.proceedWithChoice(way.choice);
      way.next = { state: reached, open: openAt(reached) };
    }
    await walk(way.next.state, way.next.open);
    if (way.next.open.length === 0) open.splice(at, 1);
  };
  for (const open = openAt(start); open.length > 0; ) await walk(start, open);
};

export const STRATEGIES: ReadonlyMap<string, Strategy> = new Map([
  ["depth-first", depthFirst],
  ["breadth-first", breadthFirst],
  ["random", atRandom],
]);
