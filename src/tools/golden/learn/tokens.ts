// A line as tokens, and the pattern that stands for a token that varies.
import { escapeRegex } from "../../../base/escape-regex.js";
import { HIDDEN } from "../bytes.js";

const WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}";
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const TIME = String.raw`(?:[012]?\d:[0-5]\d:[0-6]\d(?:[.,]\d+)?|[012]\d:[0-5]\d)Z?`;
const DATE = String.raw`(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|${MONTH} {1,2}\d\d?(?!\d|:),?(?: \d{4})?|\d\d?[ /-]${MONTH}[ /-]\d{4})`;
/** One token, although only its seconds are seen to vary: tomorrow the rest of it will have. */
const MOMENT = String.raw`(?:(?:${WEEKDAY},? )?${DATE}(?:(?:[T:]|,? (?:at |-{1,2} )?)${TIME}(?: \d{4})?)?|${TIME}(?: ${DATE})?)(?![A-Za-z\d])`;
const UUID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;

export type Tokenizer = (line: string) => string[];

/** From fine to coarse. The first is used that cuts all the forms of a line into as many tokens. */
export const TOKENIZERS: readonly Tokenizer[] = [
  new RegExp(String.raw`${UUID}|${MOMENT}|[A-Za-z\d]+|[^ -~]+|[^]`, "g"),
  /[A-Za-z\d]+|[^ -~]+|./g,
  new RegExp(String.raw`${MOMENT}|[\w+/-]+|[^ -~]+|[^]`, "g"),
  /[!-~]+|[^ -~]+| /g,
].map((regex) => (line) => line.match(regex) ?? []);

const IS_MOMENT = new RegExp(`^${MOMENT}$`);
const CLOCK_SLACK_MS = 3_600_000;
const MINUTES_AGO = [0, 1, 2, 3];

export function literal(text: string): string {
  return escapeRegex(text).replace(/[^ -~]+/g, (run) =>
    run.includes(HIDDEN)
      ? ".*"
      : [...Buffer.from(run, "latin1")].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join(""),
  );
}

/** Seconds since 1970, or thousandths, millionths or billionths of them. */
function isEpochNow(token: string, now: number): boolean {
  if (!/^\d{10}(\d{3}){0,3}$/.test(token)) return false;
  return Math.abs(Number(token.slice(0, 10)) * 1000 - now) < CLOCK_SLACK_MS;
}

/** Whether a token shows today's date or the present minute. If so it varies, even where no run has seen it do so. */
export function showsClock(token: string, now: number): boolean {
  if (!IS_MOMENT.test(token)) return isEpochNow(token, now);
  const numbers = (token.match(/\d+/g) ?? []).map(Number);
  const [, hour, minute] = /(?<!\d)(\d\d?):(\d\d)/.exec(token)?.map(Number) ?? [];
  return MINUTES_AGO.map((ago) => new Date(now - ago * 60_000)).some((date) => {
    const isToday =
      numbers.includes(date.getFullYear()) &&
      [date.getDate(), date.getUTCDate()].some((day) => numbers.includes(day));
    if (hour === undefined) return isToday;
    return (
      (hour === date.getHours() && minute === date.getMinutes()) ||
      (hour === date.getUTCHours() && minute === date.getUTCMinutes())
    );
  });
}

function momentShape(token: string): string {
  return literal(token)
    .replace(new RegExp(`${WEEKDAY}|${MONTH}`, "g"), "[A-Z][a-z]+")
    .replace(/ +(?=\d)/g, (spaces, at: number, text: string) => (text.endsWith("]+", at) ? " +" : spaces))
    .replace(/\d+/g, "\\d+");
}

/** The narrowest pattern for all that a token with these samples is likely to be, or nothing if there is none. */
export function shapeOf(samples: readonly string[], now: number): string | undefined {
  const [first = ""] = samples;
  const all = (regex: RegExp): boolean => samples.every((sample) => regex.test(sample));
  if (all(IS_MOMENT)) return momentShape(first);
  if (all(new RegExp(`^${UUID}$`))) return UUID;
  if (samples.every((sample) => isEpochNow(sample, now))) return `\\d{${first.length}}`;
  if (all(/^\d+$/)) return "\\d+";
  // Short ones may have the same length by chance.
  const count =
    first.length >= 8 && samples.every(({ length }) => length === first.length) ? `{${first.length}}` : "+";
  if (all(/^[\da-f]+$/)) return `[\\da-f]${count}`;
  if (all(/^[\dA-F]+$/)) return `[\\dA-F]${count}`;
  // A number with a fixed word before or after it, such as `worker7` or `12ms`.
  const outline = (sample: string): string => literal(sample).replace(/\d+/g, "\\d+");
  if (samples.every((sample) => outline(sample) === outline(first))) return outline(first);
  if (all(/^[A-Za-z\d]+$/)) return `[A-Za-z\\d]${count}`;
  if (all(/^[\w+/-]+$/)) return `[\\w+/-]${count}`;
  return all(/^[!-~]+$/) ? `[!-~]${count}` : undefined;
}
