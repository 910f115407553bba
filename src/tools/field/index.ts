// The entry `fuzzy-monkey/field`. All that is exported here is promised for good, so export little.

export { noPauseAt, pauseAt, proceedWith } from "./debugging.js";
export { choice, desireSnapshot, isValidationRun } from "./search/choice.js";
export type { Choice, State, Strategy, Transition } from "./search/decision.js";
