export interface SyslogHeader {
  readonly severity: number;
  readonly host?: string;
  readonly app?: string;
  readonly appIsGuess?: boolean;
  /** The offset in the frame at which the message starts. */
  readonly start: number;
}

const MAX_PRIORITY = 191;
const PRIORITY = /^<(\d{1,3})>/;
const RFC_5424 = /1 (?:-|\d{4}-\S+) (\S+) (\S+) \S+ \S+ /y;
const STRUCTURED_ELEMENT = /\[[^ \]="]+(?: [^ \]="]+="(?:[^"\\]|\\.)*")*\]/sy;
const RFC_3164_TIME = /(?:[A-Z][a-z]{2} [ \d]?\d (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\S+) /y;
const TAG = /([^ :[\]]{1,64})(\[[^ \]]*\])?:(?: |$)/y;
const HOST = /([\w.:%-]*\w) /y;

function matchAt(regex: RegExp, text: string, at: number): RegExpExecArray | null {
  regex.lastIndex = at;
  return regex.exec(text);
}

/** Reads the header of an RFC 5424 or RFC 3164 frame. A frame with no priority has none. */
export function parseHeader(frame: Buffer): SyslogHeader | undefined {
  // In Latin-1, offsets in the text are offsets in the frame.
  const text = frame.toString("latin1");
  const priority = PRIORITY.exec(text);
  if (!priority || Number(priority[1]) > MAX_PRIORITY) return undefined;
  const at = priority[0].length;
  return { severity: Number(priority[1]) % 8, ...(parse5424(text, at) ?? parse3164(text, at)) };
}

type Fields = Omit<SyslogHeader, "severity">;

function parse5424(text: string, at: number): Fields | undefined {
  const header = matchAt(RFC_5424, text, at);
  if (!header) return undefined;
  let start = RFC_5424.lastIndex;
  if (text[start] === "-") start++;
  else while (matchAt(STRUCTURED_ELEMENT, text, start)) start = STRUCTURED_ELEMENT.lastIndex;
  if (text[start] === " ") start++;
  const [host, app] = header.slice(1).map((field) => (field === "-" ? undefined : field));
  return { host, app, start };
}

function parse3164(text: string, at: number): Fields {
  if (!matchAt(RFC_3164_TIME, text, at)) {
    // With no time before it, only a process id shows that `word:` is a tag and not text.
    const tagged = parseTag(text, at);
    return tagged && !tagged.appIsGuess ? tagged : { start: at };
  }
  const afterTime = RFC_3164_TIME.lastIndex;
  const withoutHost = parseTag(text, afterTime);
  if (withoutHost) return withoutHost;
  const host = matchAt(HOST, text, afterTime);
  const withHost = host && parseTag(text, HOST.lastIndex);
  return withHost ? { ...withHost, host: host[1] } : { start: afterTime };
}

function parseTag(text: string, at: number): Fields | undefined {
  const tag = matchAt(TAG, text, at);
  return tag ? { app: tag[1], appIsGuess: tag[2] === undefined, start: TAG.lastIndex } : undefined;
}
