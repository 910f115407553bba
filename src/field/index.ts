// The entry `fuzzy-monkey/field`. All that is exported here is promised for good, so export little.
export { choice, desireSnapshot, isValidationRun } from "./choice.js";
export { noPauseAt, pauseAt, proceedWith } from "./debugging.js";
export type { Choice, State, Strategy, Transition } from "./decision.js";
