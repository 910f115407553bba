import type { Bytes } from "./record.js";
import { decode } from "./record.js";
import { printable } from "./text.js";

export interface SyslogHeader {
  readonly severity: number;
  readonly host: string | undefined;
  readonly app: string | undefined;
  /** Words that were read as a tag or a host, but may be the start of the text. */
  readonly lead: string | undefined;
  /** The offset in the frame at which the message starts. */
  readonly start: number;
  /** Whether the message starts with a space that is likely rsyslog's, and not its author's. */
  readonly isPadded: boolean;
}

const MAX_PRIORITY = 191;
const [SPACE, DASH, OPEN, CLOSE, ZERO] = [0x20, 0x2d, 0x3c, 0x3e, 0x30];
const RFC_5424 =
  /1 (?:-|\d{4}-\d\d-\d\dT[^ ]{1,40}) ([^ ]{1,255}) ([^ ]{1,255}) [^ ]{1,255} [^ ]{1,255}(?: |$)/y;
const STRUCTURED_ELEMENT = /\[[^ \]="]{1,64}(?: [^ \]="]{1,64}="[^"\\]*(?:\\.[^"\\]*)*")*\]/sy;
const RFC_3164_TIME =
  /(?:[A-Z][a-z]{2} [ \d]?\d (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d{1,9})?|\d{4}-\d\d-\d\dT\d\d:[\d:.,+Z-]{1,30}) /y;
const TAG = /([^ :[\]]{1,64})(\[[^ \]]{0,32}\])?:(?: |$)/y;
const HOST = /([\w.:%-]{0,254}\w) /y;
const NOT_PLAIN = /[^\x21-\x7e]/;

function matchAt(regex: RegExp, frame: Bytes, at: number): RegExpExecArray | null {
  regex.lastIndex = at;
  return regex.exec(frame);
}

/** A host's or a program's name, fit to print. */
function nameOf(field: Bytes | undefined): string | undefined {
  if (field === undefined || field === "-") return undefined;
  return NOT_PLAIN.test(field) ? printable(decode(field)) : field;
}

/** Reads the header of an RFC 5424 or RFC 3164 frame. A frame with no priority has none. */
export function parseHeader(frame: Bytes): SyslogHeader | undefined {
  if (frame.charCodeAt(0) !== OPEN) return undefined;
  let [priority, at] = [0, 1];
  for (
    let digit = frame.charCodeAt(at) - ZERO;
    digit >= 0 && digit <= 9 && at <= 3;
    digit = frame.charCodeAt(++at) - ZERO
  ) {
    priority = 10 * priority + digit;
  }
  if (at === 1 || frame.charCodeAt(at) !== CLOSE || priority > MAX_PRIORITY) return undefined;
  return parse5424(frame, at + 1, priority % 8) ?? parse3164(frame, at + 1, priority % 8);
}

function parse5424(frame: Bytes, at: number, severity: number): SyslogHeader | undefined {
  const header = matchAt(RFC_5424, frame, at);
  if (!header) return undefined;
  const dataAt = RFC_5424.lastIndex;
  const hasNoData = frame.charCodeAt(dataAt) === DASH;
  let end = hasNoData ? dataAt + 1 : dataAt;
  if (!hasNoData) while (matchAt(STRUCTURED_ELEMENT, frame, end)) end = STRUCTURED_ELEMENT.lastIndex;
  // What only looks like structured data is text, so that nothing is lost.
  const isData = end === frame.length || frame.charCodeAt(end) === SPACE;
  const start = isData ? end + 1 : dataAt;
  // A lone `[word]` is structured data by the standard, and text to a sender that left the field out.
  const lead =
    isData && !hasNoData && frame.indexOf(" ", dataAt) === end ? frame.slice(dataAt, start) : undefined;
  const isPadded = hasNoData && frame.charCodeAt(start) === SPACE;
  return { severity, host: nameOf(header[1]), app: nameOf(header[2]), lead, start, isPadded };
}

function parse3164(frame: Bytes, at: number, severity: number): SyslogHeader {
  const hasTime = matchAt(RFC_3164_TIME, frame, at) !== null;
  const afterTime = hasTime ? RFC_3164_TIME.lastIndex : at;
  let tag = matchAt(TAG, frame, afterTime);
  const host = hasTime && !tag ? matchAt(HOST, frame, afterTime) : null;
  if (host) tag = matchAt(TAG, frame, HOST.lastIndex);
  // Only a process id proves that `word:` is a tag. Without a time before it either, it is taken for text.
  const isProven = tag?.[2] !== undefined;
  if (!hasTime && !isProven) tag = null;
  const start = tag ? TAG.lastIndex : host ? HOST.lastIndex : afterTime;
  const lead = isProven ? undefined : (tag ?? host)?.[0];
  return { severity, host: host?.[1], app: nameOf(tag?.[1]), lead, start, isPadded: false };
}
