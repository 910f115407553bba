import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { ERROR_LEVEL, levelOf, MAY_BE_ERROR } from "../../src/log/level.js";
import { ohDarnPatterns } from "../../src/log/oh-darn/rules.js";
import { OhDarnTally } from "../../src/log/oh-darn/tally.js";
import { LogRecord } from "../../src/log/record.js";

/** For each format: a line with a place for the level and one for the message, its bad levels, and its healthy ones. */
const FORMATS = [
  ["2031-01-05 10:00:00,123 % [worker-3] org.example.Store: @", "ERROR FATAL", "INFO WARN DEBUG"],
  ["10:00:00.123 [main] % org.example.Store - @", "ERROR", "INFO WARN"],
  ["%:store:@", "ERROR CRITICAL", "INFO WARNING"],
  ["2031-01-05 10:00:00,123 - store - % - @", "ERROR CRITICAL", "INFO DEBUG"],
  ["[2031-01-05 10:00:00,123: %/MainProcess] @", "ERROR", "INFO WARNING"],
  ["%0105 10:00:00.123456    12 store.cc:40] @", "E F", "I W"],
  ["2031-01-05T10:00:00.123Z\t%\tstore/wal.go:12\t@", "error ERROR dpanic", "info warn"],
  ['time=2031-01-05T10:00:00Z level=% msg="@"', "error ERROR fatal", "info WARN"],
  ['{"ts":1,"level":"%","msg":"@"}', "error fatal", "info warn"],
  ['{"level":%,"time":1,"msg":"@"}', "50 60", "30 40"],
  ['{"t":{"$date":"2031-01-05"},"s":"%","c":"STORAGE","msg":"@"}', "E F", "I W D1"],
  ["2031/01/05 10:00:00 [%] 12#0: @", "error crit alert emerg", "info notice warn"],
  ["2031-01-05 10:00:00.123 UTC [12] %:  @", "ERROR FATAL PANIC", "LOG WARNING STATEMENT"],
  ["2031-01-05 10:00:00 0 [%] InnoDB: @", "ERROR", "Note Warning"],
  ["2031-01-05 10:00:00.123456+00:00 [%] <0.12.0> @", "error critical", "info warning"],
  ["[12] 2031/01/05 10:00:00.123456 [%] @", "ERR FTL", "INF WRN DBG"],
  ["2031-01-05 10:00:00.123456 % | raft: @", "E C", "I W N"],
  ["[% 310105 10:00:00 web:12] @", "E C", "I W"],
  [
    '2031-01-05 10:00:00.123 UTC,"me","db",12,,a.1,1,"SELECT",,3/1,0,%,22012,"@"',
    "ERROR FATAL",
    "LOG WARNING",
  ],
  ['{"text":"@","record":{"level":{"name":"%"}}}', "ERROR", "INFO"],
  ["[2031-01-05T10:00:00Z % store::wal] @", "ERROR", "INFO WARN"],
];
const WORDS = [
  "disk",
  "last error: none",
  "ERROR",
  "[error]",
  "error: lost",
  "level=error",
  "fatal",
  "n2",
  "WARN",
  "12",
];
const messages = fc
  .array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 5 })
  .map((words) => words.join(" "));

/** The lines of each record that the defaults find. */
function found(text, ignore = []) {
  const origin = { node: "n1", life: 1, stream: "stderr", severity: 6 };
  const lines = text.split("\n").map((line, at) => new LogRecord(at + 1, 0, origin, Buffer.from(line)));
  const patterns = ignore.map((regex) => ({ regex }));
  const tally = new OhDarnTally(ohDarnPatterns([], true), patterns, ({ seq }) =>
    lines.slice(0, seq - 1).reverse(),
  );
  for (const line of lines) tally.read(line);
  const shown = tally.describe(({ seq }) => seq).join(" ");
  return shown
    .split("oh-darn:")
    .slice(1)
    .map((record) => record.match(/\d+/g).map(Number));
}

test("a line's level is read from where its format puts it, whatever its message says", () => {
  const cases = FORMATS.flatMap(([form, bad, good]) =>
    [bad, good].flatMap((levels) =>
      levels.split(" ").map((level) => [form.replace("%", level), levels === bad]),
    ),
  );
  fc.assert(
    fc.property(fc.constantFrom(...cases), messages, ([form, isBad], message) => {
      const line = form.replace("@", message);
      assert.equal(levelOf(line) <= ERROR_LEVEL, isBad, line);
      assert.equal(found(line).length, Number(isBad), line);
      assert.ok(!isBad || MAY_BE_ERROR.test(line), line);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("a crash report is an Oh Darn at any level, and a mention of one is not", () => {
  for (const line of [
    "panic: no space left on device",
    "INFO child said: thread 'main' panicked at src/main.rs:2:5:",
    'Exception in thread "main" java.lang.IllegalStateException',
    "server: store.c:12: put: Assertion `size > 0' failed.",
    "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x1",
    "WARNING: DATA RACE",
    "Segmentation fault",
    "2031-01-05 10:00:00 UTC [1] LOG:  server process (PID 9) was terminated by signal 11: Segmentation fault",
    "error: no such table",
    "store.rb:3:in `put': the segment is corrupt (RuntimeError)",
    "java.lang.NullPointerException: no segment",
    "2031/01/05 10:00:00 error opening the journal",
    "error: undefined symbol put",
  ])
    assert.equal(found(line).length, 1, line);
  for (const line of [
    "INFO last error: none",
    "stats ok=12 error:0",
    "sync finished, error: <nil>",
    "installing the panic handler",
    "0 assertion failures",
    "INFO installed a handler for segmentation fault",
    '{"event":"battery","level":55}',
    "caught signal 15, leaving",
    'GET /error/fatal HTTP/1.1" 200',
  ])
    assert.deepEqual(found(line), [], line);
});

const JAVA = `2031-01-05 10:00:00 ERROR [main] Store: cannot write
java.io.IOException: sync failed
\tat Store.put(Store.java:12)
Caused by: java.net.ConnectException: Connection refused
\t... 3 more
2031-01-05 10:00:01 INFO [main] Store: going on`;
const PYTHON = `Traceback (most recent call last):
  File "store.py", line 1, in put
    raise KeyError(key)
KeyError: 'a'
going on`;

test("a stack trace belongs to its record, and an ignore pattern can match any of its lines", () => {
  assert.deepEqual(found(`${JAVA}\n${PYTHON}`), [
    [1, 2, 3, 4, 5],
    [7, 8, 9, 10],
  ]);
  assert.deepEqual(found(`${JAVA}\n${PYTHON}`, [/ConnectException/]), [[7, 8, 9, 10]]);
  assert.deepEqual(found(`${JAVA}\n${PYTHON}`, [/^KeyError/, /going on/]), [[1, 2, 3, 4, 5]]);
  assert.deepEqual(found(JAVA.replace("ERROR", "WARN")), []);
});

test("an excused record does not take the crash report after it along", () => {
  assert.deepEqual(found("ERROR peer is away\npanic: index out of range", [/away/]), [[2]]);
  assert.deepEqual(found("thread 'a' panicked at a.rs:1:1:\npanic: other", [/a\.rs/]), [[2]]);
  for (const cutOff of [
    "Traceback (most recent call last):",
    "==1==ERROR: AddressSanitizer: heap-use-after-free",
  ])
    assert.deepEqual(found(`${cutOff}\nERROR:root:other`, [/Traceback|Sanitizer/]), [[2]]);
  const chain = PYTHON.replace(
    "going on",
    `During handling of the above exception, another:\n${PYTHON.replace("KeyError: ", "NameError: ")}`,
  );
  assert.equal(found(chain, [/^KeyError/]).length, 1);
  assert.deepEqual(found(chain, [/^NameError/]), []);
});
