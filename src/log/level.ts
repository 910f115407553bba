// Reads a line's level from where log formats put it. Levels are numbered as syslog's severities.
import { jsonObjectOf } from "./json-fields.js";

const [EMERG, ALERT, CRIT, ERROR, WARNING, NOTICE, INFO, DEBUG] = [0, 1, 2, 3, 4, 5, 6, 7];
export const [ERROR_LEVEL, WARNING_LEVEL] = [ERROR, WARNING];

const NAMES: readonly (readonly [level: number, names: string])[] = [
  [EMERG, "emerg emergency"],
  [ALERT, "alert"],
  [CRIT, "crit critical crt fatal fata ftl panic pani pnc dpanic"],
  [ERROR, "error erro eror err severe"],
  [WARNING, "warning warn wrn"],
  // PostgreSQL's LOG and the lines that add to a record, and MySQL's Note.
  [NOTICE, "notice note log detail hint statement context"],
  [INFO, "info inf information"],
  [DEBUG, "debug debu dbug dbg trace trac trc verbose fine"],
];
const BY_NAME = new Map(
  NAMES.flatMap(([level, names]) => names.split(" ").map((name) => [name, level] as const)),
);

/** The letters of glog, MongoDB and capnslog, and the marks of Redis, which has no level above warning. */
const BY_LETTER: Readonly<Record<string, number>> = {
  ...{ F: CRIT, C: CRIT, E: ERROR, W: WARNING, N: NOTICE, I: INFO, D: DEBUG },
  ...{ "#": WARNING, "*": NOTICE, "-": INFO, ".": DEBUG },
};
const LETTER_FORMS = [
  /^\[([CEWID]) \d[\d-]{5,9} \d\d:/,
  /^([FEWI])\d{4}(?:\d{2}|\d{4})? \d\d:\d\d/,
  /^[\d.:+TZ /-]{15,50} ([FCEWNID])(?: \| |! | +[A-Z][\w.-]*(?: +\[|: ))/,
  /^\d+:[MSCX] \d+ \w{3} [\d .:]{12,17} ([#*.-]) /,
];
/** systemd's prefix for a line of standard output, and the console of .NET. */
const [PRIORITY_PREFIX, DOTNET_ERROR] = [/^<([0-7])>/, /^fail: [\w.]+\[\d+\]/];

const JSON_KEYS = [
  ...["level_name", "level", "lvl", "severity", "levelname", "log.level", "@level", "@l"],
  ...["Level", "LogLevel", "loglevel", "log_level", "SeverityText", "severity_text", "error_severity", "L"],
];
/** pino and bunyan count from 10 for trace to 60 for fatal. */
const BY_TENS = [undefined, DEBUG, DEBUG, INFO, WARNING, ERROR, CRIT];

/** Every line whose text has the level error or a worse one matches this. It is much quicker to look for. */
export const MAY_BE_ERROR =
  /err|eror|fata|ftl|crit|crt|pani|pnc|severe|emerg|alert|^[EF]\d{4}|^\[[EC] | [EFC][ !]|"s": ?"[EF]"|level": ?[56]0|^<[0-3]>|^fail: /i;

/** A level stands near the start of a line, but in logfmt it may follow the message. */
const [READ_CHARS, NEAR_CHARS, MOST_CANDIDATES] = [2000, 30, 6];
const CANDIDATE = new RegExp(
  String.raw`"(?:[^"\\]|\\.)*"|(?<![\w.-])(?:level|lvl|severity)=["']?(\w+)|\b(${[...BY_NAME.keys()].join("|")})\b`,
  "gi",
);
const SMALL_WORD =
  /(?:^|[ \t])(?:an?|the|is|was|to|from|with|no|on|of|in|for|as|got|state|status|returned|last)(?:$|[ \t])/i;
const PLAIN_WORD = /(?:^|[ \t])[A-Za-z]+,?(?:$|[ \t])/;
const THREE_WORDS = /(?:^|[ \t])(?:[A-Za-z][a-z]*,?[ \t]){2}[A-Za-z][a-z]*,?(?:$|[ \t])/;
/** What is quoted or in brackets, and the names in a date. */
const NO_WORDS =
  /"[^"]*"|\[[^\]]*\]|\([^)]*\)|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b/g;
/** What follows `error:` in a line that reports that there was none. */
export const NO_ERROR = String.raw`(?:0|none|<?nil>?|null|false|disabled|enabled|undefined|no errors?|ok|success|n/a|""|''|-)(?=\s*(?:$|[,;.)\]}"'])|\s+\w+[=:])`;
const REPORTS_NONE = new RegExp(String.raw`^:\s*${NO_ERROR}`, "i");
const ERROR_IN_A_SENTENCE = new RegExp(
  String.raw`(?<!(?:last|previous|prior|no|on|max|mean|average|standard|relative) |[\w.-])(?:error|fatal): +(?!${NO_ERROR})\S`,
  "i",
);

/** Whether this can stand before a level: times, ids, and names of threads and loggers, but no sentence. */
function isHeader(text: string): boolean {
  if (!PLAIN_WORD.test(text)) return true;
  const bare = text.replace(NO_WORDS, "0");
  return !SMALL_WORD.test(bare) && !THREE_WORDS.test(bare);
}

/** Whether a level's name is set off from the text around it as a level is. */
function standsAsLevel(word: string, before: string, after: string): boolean {
  // A setting, as in `log_level: ERROR`.
  if (/(?:level|severity|threshold)\W{1,4}$/i.test(before)) return false;
  if (/^ *[\]>)|]/.test(after) && /(?:[[<(|] *|\[\w+:)$/.test(before)) return true;
  // PostgreSQL's csvlog has the error code next.
  if (before.endsWith(",") && /^,[\dA-Z]{5},/.test(after)) return true;
  if (word === word.toUpperCase())
    return /(?:^=?|[\s[|:*])$/.test(before)
      ? /^(?:[\]:[,]|\s+\S|[+-]\d|\/[A-Z][a-z])/.test(after)
      : before.endsWith(".") && after.startsWith(": ");
  if (/^(?:\t| {2})/.test(after) && /(?:^|\t|\d,? +)$/.test(before)) return true;
  if (
    after.startsWith(" ") &&
    /^(?:error|fatal)$/i.test(word) &&
    /:\d\d(?:[.,]\d+)?Z? $/.test(before) &&
    /^ (?!(?:count|rate|log|level|handler|page)s?\b)[A-Za-z]/.test(after)
  )
    return true;
  const followsHeader = /(?:^|[\d:\])|>-]\s)\s*$/.test(before) && !/=\S*\s*$/.test(before);
  return followsHeader && /^:(?:\s|[A-Za-z]|$)/.test(after) && !REPORTS_NONE.test(after);
}

function levelInJson(object: Readonly<Record<string, unknown>>): number | undefined {
  // As in the Elastic Common Schema, and in loguru.
  const nested: unknown = Object(object.log).level ?? Object(Object(object.record).level).name;
  for (const value of [...JSON_KEYS.map((key) => object[key]), nested]) {
    // slog writes a level between two of its own as `ERROR+2`.
    const level =
      typeof value === "number"
        ? BY_TENS[value / 10]
        : BY_NAME.get(
            String(value)
              .toLowerCase()
              .replace(/[+-]\d+$/, ""),
          );
    if (level !== undefined) return level;
  }
  return typeof object.s === "string" && "t" in object ? BY_LETTER[object.s.charAt(0)] : undefined;
}

function levelInText(text: string): number | undefined {
  for (const form of LETTER_FORMS) {
    const letter = form.exec(text)?.[1];
    if (letter) return BY_LETTER[letter];
  }
  const priority = PRIORITY_PREFIX.exec(text)?.[1];
  if (priority || DOTNET_ERROR.test(text)) return Number(priority ?? ERROR);
  let left = MOST_CANDIDATES;
  CANDIDATE.lastIndex = 0;
  for (let found = CANDIDATE.exec(text); found; found = CANDIDATE.exec(text)) {
    const { 0: whole, 1: pair, 2: word, index } = found;
    const level = BY_NAME.get((pair ?? word ?? "").toLowerCase());
    if (level === undefined) continue;
    const [before, after] = [text.slice(0, index), text.slice(index + whole.length)];
    if ((pair || standsAsLevel(whole, before.slice(-NEAR_CHARS), after)) && isHeader(before)) return level;
    if (--left === 0) break;
  }
  return undefined;
}

/** The level that a line's text gives it, or nothing if it names none. */
export function levelOf(line: string): number | undefined {
  const jsonAt = line.includes("{") ? line.search(/\{\s*"/) : -1;
  const object = jsonAt < 0 ? undefined : jsonObjectOf(line.slice(jsonAt));
  const text = line.slice(0, object ? Math.min(jsonAt, READ_CHARS) : READ_CHARS);
  const level = levelInText(text) ?? (object && isHeader(text) ? levelInJson(object) : undefined);
  // A program with no levels still writes `cannot sync: I/O error: bad sector`.
  return level ?? (ERROR_IN_A_SENTENCE.test(text) ? ERROR : undefined);
}
