// The lines with which runtimes, shells and supervisors report a crash, whatever level they are logged at.
// What stands in a look-around is left out of the search for candidates, which keeps that small.
import { NO_ERROR } from "../level.js";

const FATAL_SIGNAL = "SIG(?:SEGV|ABRT|BUS|ILL|FPE)";

export const CRASH_REPORTS: readonly RegExp[] = [
  // Go and Rust
  new RegExp(String.raw`(?<!(?:last|previous|no|on) |[\w.-])panic: (?!${NO_ERROR})`),
  /^panic: |panic serving |goroutine \d+ \[running|WARNING: DATA RACE/,
  /panicked at |has overflowed its stack|memory allocation of \d+ bytes failed/,
  // Exceptions
  /Exception in thread |Traceback \(most recent call last\)|Task exception was never retrieved/,
  /java\.lang\.(?:OutOfMemory|StackOverflow|Assertion)Error|A fatal error has been detected/,
  /(?<!no |\d |on )(?:uncaught|unhandled)(?= ?(?:exception|(?:promise ?)?rejection)\b(?! ?(?:handler|hook|count)))/i,
  /(?<=^[A-Z]\w{1,60})Error(?:(?: \[\w+\])?: |$)/,
  /terminate called |terminated with exception|=CRASH REPORT|> {3}crasher:|Crash dump is being written/,
  /(?<=^\S{1,200})\.rb:\d+:in .* \([A-Z][\w:]*\)$/,
  // Assertions
  /(?<!no |\d )assertion (?:[`'"(].{0,500} )?fail(?:ed|ure)\b(?![:=] ?0\b)/i,
  /Fail(?:ed|ing) ?[Aa]ssert|TRAP: failed Assert|(?:^|\] )Check failed: /,
  // Sanitizers, and the C library's own checks
  /(?:ERROR|WARNING|SUMMARY): \w+Sanitizer|Sanitizer:DEADLYSIGNAL|:\d+: runtime error: /,
  /^==\d+== Invalid (?:read|write|free)/,
  /stack smashing detected|buffer overflow detected \*|double free or corruption|(?:free|malloc|realloc)\(\): /,
  // Signals
  /(?<!no |\d |on |for )segmentation (?:fault|violation)\b(?! ?(?:handler|count))|segfault at |\(core dumped\)/i,
  /(?<=^|: {1,8}\d{1,9} )(?:Aborted|Bus error|Illegal instruction|Floating point exception)(?=$| {2})/,
  new RegExp(
    String.raw`(?<=\b(?:by|on|with|to|got|received|caught|fatal)) signal:? (?:4|6|7|8|11|${FATAL_SIGNAL})\b`,
    "i",
  ),
  new RegExp(
    String.raw`(?<=^|\b(?:by|with|due to|sent|got|[Rr]eceived|[Cc]aught) )${FATAL_SIGNAL}\b(?! handler)`,
  ),
  /signal: aborted|status=\d+\/(?:SEGV|ABRT|BUS|ILL|FPE)|(?<=exit(?:ed)?(?: with)?[ _]?)(?:code|status)[ =:]{1,2}(?:-11|-6|134|139)\b/,
  /BUG REPORT START|Guru Meditation/,
];
