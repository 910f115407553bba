// One event of a capture: `TIME > call(ARGS) = RESULT`, `TIME > call(ARGS) ! ERROR` or `TIME < source.input(ARGS)`.
import { Damage } from "./damage.js";
import { NAME } from "./orders.js";
import { encode, type Json } from "./values.js";

export const FORMAT = 1;
export const HEADING = `fuzzy-monkey capture ${FORMAT}`;
export const MOST_LINE_BYTES = 128e6;

/** Events that the recorder and the player treat in a way of their own. */
export const [START, GAP, TIME, KILLED] = ["process.start", "gap", "loop.time", "process.killed"];

export const [VARIABLE, CRASH, EXIT, ABORT] = ["env", "process.crash", "process.exit", "process.abort"];

export interface Event {
  /** Milliseconds since the process began. A line that was added by hand may lack it. */
  readonly time: number | undefined;
  /** `>` is what the program does, `<` what comes to it. */
  readonly mark: ">" | "<";
  readonly name: string;
  readonly args: readonly Json[];
  readonly answer?: readonly [sign: "=" | "!", value: Json];
}

export function argumentText(args: readonly unknown[]): string {
  if (args.length === 1 && typeof args[0] === "string") return JSON.stringify(args[0]);
  const given = args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
  return given.map((arg) => JSON.stringify(encode(arg))).join(", ");
}

export function writtenArguments({ args }: Event): string {
  return args.map((arg) => JSON.stringify(arg)).join(", ");
}

/** With `args`, those stand in for the event's own. */
export function formatEvent(event: Event, args = writtenArguments(event)): string {
  const { time, mark, name, answer } = event;
  const ending = answer ? ` ${answer[0]} ${JSON.stringify(answer[1])}` : "";
  return `${time === undefined ? "" : `${time} `}${mark} ${name}(${args})${ending}`;
}

const OPENING = /^(\d{1,15})?\s*([<>])\s*([^\s(]+)\s*\(/;
const [QUOTE, BACKSLASH, CLOSE] = [0x22, 0x5c, 0x29];

function closingBracket(text: string, from: number): number {
  for (let at = from, isQuoted = false; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) isQuoted = !isQuoted;
    else if (code === BACKSLASH) at++;
    else if (code === CLOSE && !isQuoted) return at;
  }
  throw new Damage('its arguments never end: a " or the ) is missing');
}

function parseJson(text: string, what: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    throw new Damage(`${what} not JSON. Text goes in double quotes, with \\" and \\n inside`);
  }
}

export function parseEvent(text: string): Event {
  const [opening, time, mark, name = ""] = OPENING.exec(text) ?? [];
  if (!opening || !NAME.test(name))
    throw new Damage(
      'this is not an event, such as: 12 > Date.now() = 1700000000000, or: 15 < conn1.data("hi")',
    );
  const end = closingBracket(text, opening.length);
  const event: Event = {
    time: time === undefined ? undefined : Number(time),
    mark: mark === "<" ? "<" : ">",
    name,
    args: parseJson(`[${text.slice(opening.length, end)}]`, "its arguments are") as Json[],
  };
  const rest = text.slice(end + 1).trim();
  if (!rest) return event;
  const sign = rest.charAt(0);
  if (mark === "<") throw new Damage("nothing may follow the ) of an input");
  if (sign !== "=" && sign !== "!") throw new Damage("only = RESULT or ! ERROR may follow the )");
  return { ...event, answer: [sign, parseJson(rest.slice(1), "its result is")] };
}
