import { nameOf } from "../names.js";
import { findByte } from "../words.js";

export interface SyslogHeader {
  readonly severity: number;
  readonly host: string | undefined;
  readonly app: string | undefined;
  /** Words that were read as part of the header, but may be the start of the text. */
  readonly lead: string | undefined;
  /** The offset at which the message starts. */
  readonly start: number;
  /** Whether the message starts with a space that is likely rsyslog's, and not its author's. */
  readonly isPadded: boolean;
}

const MAX_PRIORITY = 191;
const MAX_NAME_BYTES = 255;
const MAX_TAG_BYTES = 64;
const FAILED = -1;
/** The ids that RFC 5424 registers, and private ones. */
const KNOWN_DATA = /^\[(?:timeQuality|origin|meta)\]?$|@\d/;

const SPACE = 0x20;
const QUOTE = 0x22;
const DASH = 0x2d;
const ZERO = 0x30;
const ONE = 0x31;
const COLON = 0x3a;
const LESS = 0x3c;
const EQUALS = 0x3d;
const GREATER = 0x3e;
const T = 0x54;
const OPEN = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE = 0x5d;

function byteClass(regex: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => Number(regex.test(String.fromCharCode(byte))));
}

const DIGIT = byteClass(/\d/);
const LETTER = byteClass(/[A-Za-z]/);
const IN_TIME = byteClass(/[\d:.,+Z-]/);
const IN_HOST = byteClass(/[\w.:%-]/);
const IN_TAG = byteClass(/[^ :[\]]/);
const IN_DATA_NAME = byteClass(/[^ \]="]/);

// Each of these reads `frame` from `at`, never past `end`, and returns where the thing that it reads ends.

function run(members: Uint8Array, frame: Buffer, at: number, end: number): number {
  let next = at;
  while (next < end && members[frame[next] as number] === 1) next++;
  return next;
}

/** Up to `most` members and then a space, which is taken too. */
function field(members: Uint8Array, most: number, frame: Buffer, at: number, end: number): number {
  if (at === FAILED) return FAILED;
  const next = run(members, frame, at, end);
  return next > at && next - at <= most && next < end && frame[next] === SPACE ? next + 1 : FAILED;
}

/** Like `field`, for anything but spaces. */
function word(frame: Buffer, at: number, end: number): number {
  if (at === FAILED) return FAILED;
  const limit = Math.min(end, at + MAX_NAME_BYTES + 1);
  const next = findByte(frame, SPACE, at, limit);
  return next > at && next < limit ? next + 1 : FAILED;
}

/** `2030-01-02T03:04:05.678+01:00 `. */
function isoTime(frame: Buffer, at: number, end: number): number {
  const isTime = at + 16 < end && frame[at + 4] === DASH && frame[at + 10] === T && frame[at + 13] === COLON;
  return isTime ? field(IN_TIME, MAX_TAG_BYTES, frame, at + 14, end) : FAILED;
}

/** `Jan  2 03:04:05 `, perhaps with a year before the time and a fraction after it. */
function bsdTime(frame: Buffer, at: number, end: number): number {
  if (field(LETTER, 3, frame, at, end) !== at + 4) return FAILED;
  const afterDay = field(DIGIT, 2, frame, frame[at + 4] === SPACE ? at + 5 : at + 4, end);
  const clock = Math.max(afterDay, field(DIGIT, 4, frame, afterDay, end));
  const next = field(IN_TIME, MAX_TAG_BYTES, frame, clock, end);
  return next > clock + 8 && frame[clock + 2] === COLON && frame[clock + 5] === COLON ? next : FAILED;
}

/** `[id name="value" ...]`. */
function dataElement(frame: Buffer, at: number, end: number): number {
  if (at >= end || frame[at] !== OPEN) return FAILED;
  let next = run(IN_DATA_NAME, frame, at + 1, end);
  while (next < end && frame[next] === SPACE) {
    next = run(IN_DATA_NAME, frame, next + 1, end);
    if (frame[next] !== EQUALS || frame[next + 1] !== QUOTE) return FAILED;
    for (next += 2; next < end && frame[next] !== QUOTE; next++) if (frame[next] === BACKSLASH) next++;
    next++;
  }
  return next < end && frame[next] === CLOSE ? next + 1 : FAILED;
}

/** What follows a tag's name: `: ` or `[123]: `. */
function tagEnd(frame: Buffer, at: number, nameEnd: number, end: number): number {
  if (nameEnd === at || nameEnd - at > MAX_TAG_BYTES) return FAILED;
  let next = nameEnd;
  if (frame[next] === OPEN) {
    next = run(IN_TAG, frame, next + 1, end);
    if (frame[next++] !== CLOSE) return FAILED;
  }
  if (next >= end || frame[next++] !== COLON) return FAILED;
  return next === end ? end : frame[next] === SPACE ? next + 1 : FAILED;
}

/** Reads the header of an RFC 5424 or RFC 3164 frame. A frame with no priority has none. */
export function parseHeader(frame: Buffer, from = 0, end = frame.length): SyslogHeader | undefined {
  if (frame[from] !== LESS) return undefined;
  const close = run(DIGIT, frame, from + 1, Math.min(end, from + 4));
  let priority = 0;
  for (let at = from + 1; at < close; at++) priority = 10 * priority + (frame[at] as number) - ZERO;
  if (close === from + 1 || close === end || frame[close] !== GREATER || priority > MAX_PRIORITY)
    return undefined;
  return parse5424(frame, close + 1, end, priority % 8) ?? parse3164(frame, close + 1, end, priority % 8);
}

function parse5424(frame: Buffer, at: number, end: number, severity: number): SyslogHeader | undefined {
  if (frame[at] !== ONE || frame[at + 1] !== SPACE) return undefined;
  const hostAt = frame[at + 2] === DASH && frame[at + 3] === SPACE ? at + 4 : isoTime(frame, at + 2, end);
  const appAt = word(frame, hostAt, end);
  const processAt = word(frame, appAt, end);
  const idAt = word(frame, processAt, end);
  const dataAt = word(frame, idAt, end);
  if (dataAt === FAILED) return undefined;
  const hasNoData = dataAt < end && frame[dataAt] === DASH;
  let dataEnd = hasNoData ? dataAt + 1 : dataAt;
  if (!hasNoData)
    for (let next = dataAt; next !== FAILED; next = dataElement(frame, next, end)) dataEnd = next;
  // What only looks like structured data is text, so that nothing is lost.
  const isData = dataEnd === end || frame[dataEnd] === SPACE;
  const start = isData ? Math.min(end, dataEnd + 1) : dataAt;
  // With the data field left out, the words before it may be text. So may data that is of no known kind.
  const isOmitted = !hasNoData && (!isData || dataEnd === dataAt);
  const isDoubtful =
    isOmitted ||
    (!hasNoData &&
      !KNOWN_DATA.test(
        nameOf(frame, dataAt, findByte(frame, SPACE, dataAt, Math.min(end, dataAt + MAX_TAG_BYTES))) ?? "",
      ));
  return {
    severity,
    host: nameOf(frame, hostAt, appAt - 1),
    app: nameOf(frame, appAt, processAt - 1),
    lead: isDoubtful ? frame.toString("utf8", isOmitted ? processAt : dataAt, start) : undefined,
    start,
    isPadded: hasNoData && start < end && frame[start] === SPACE,
  };
}

function parse3164(frame: Buffer, at: number, end: number, severity: number): SyslogHeader {
  const afterTime = Math.max(at, bsdTime(frame, at, end), isoTime(frame, at, end));
  const afterHost = afterTime > at ? field(IN_HOST, MAX_NAME_BYTES, frame, afterTime, end) : FAILED;
  const hasHost = afterHost !== FAILED && frame[afterHost - 2] !== COLON;
  const tagAt = hasHost ? afterHost : afterTime;
  const nameEnd = run(IN_TAG, frame, tagAt, end);
  const afterTag = tagEnd(frame, tagAt, nameEnd, end);
  // Only a process id proves that `word:` is a tag. Without a time before it either, it is taken for text.
  const isProven = afterTag !== FAILED && frame[nameEnd] === OPEN;
  const hasTag = isProven || (afterTag !== FAILED && afterTime > at);
  const start = hasTag ? afterTag : tagAt;
  return {
    severity,
    host: hasHost ? nameOf(frame, afterTime, afterHost - 1) : undefined,
    app: hasTag ? nameOf(frame, tagAt, nameEnd) : undefined,
    lead: isProven || start === afterTime ? undefined : nameOf(frame, afterTime, start),
    start,
    isPadded: false,
  };
}
