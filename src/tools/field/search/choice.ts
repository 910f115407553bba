// The choice interface. It goes into programs, so it loads next to nothing.
import { MOST_NAME_CHARS, RUNTIME, type Runtime } from "../orders.js";

const MOST_CHOICES = 1000;

let runtime = Reflect.get(globalThis, RUNTIME) as Runtime | undefined;

/** For the debugging interface. Returns the runtime that was there. */
export function replaceRuntime(next: Runtime | undefined): Runtime | undefined {
  const before = runtime;
  runtime = next;
  return before;
}

function checkName(call: string, name: string): void {
  if (typeof name !== "string" || name.length === 0 || name.length > MOST_NAME_CHARS)
    throw new TypeError(`${call} needs a name of 1 to ${MOST_NAME_CHARS} characters`);
}

/**
 * Says that this is a good place to copy the process. If one is made, this call returns in each copy too, and there
 * `isValidationRun()` is true. `view` is called only in copies, and gives what strategies and findings see of the state.
 */
export function desireSnapshot(name: string, view?: () => unknown): void {
  checkName("desireSnapshot", name);
  runtime?.desireSnapshot(name, view);
}

/** Whether this process is a copy, in which nothing that is done can be seen from outside. */
export function isValidationRun(): boolean {
  return runtime?.isValidationRun() ?? false;
}

/** The first of `choices`, except in copies, which try the others too. */
export function choice<const Value>(choices: readonly Value[], name: string): Value {
  checkName("choice", name);
  if (!Array.isArray(choices) || choices.length === 0 || choices.length > MOST_CHOICES)
    throw new TypeError(`the choice "${name}" needs an array of 1 to ${MOST_CHOICES} values`);
  return choices[runtime?.choose(choices, name) ?? 0];
}
