import { Damage } from "../../damage.js";
import { binding } from "../internals.js";
import { checked } from "../player.js";
import type { Tape } from "../tape.js";

const ERRORS = binding<{ getErrorMap(): Map<number, [string, string]> }>("uv").getErrorMap();
const NUMBERS = new Map([...ERRORS].map(([number, [name]]) => [name, number]));

/** A status of libuv's as the capture has it: nothing for success, and an error by its name. */
export function statusName(status: unknown): unknown {
  return status === 0 ? undefined : (ERRORS.get(status as number)?.[0] ?? status);
}

export function statusNumber(tape: Tape, name: unknown): number {
  return checked(tape, () => {
    const number = typeof name === "string" ? NUMBERS.get(name) : (name ?? 0);
    if (typeof number === "number") return number;
    throw new Damage(`${JSON.stringify(name)} is not the name of a system error, such as "ECONNRESET"`);
  });
}
