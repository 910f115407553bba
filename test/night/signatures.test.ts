import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parse } from "yaml";
import { signatureOf, signatureOfOhDarn } from "../../src/journal/signature.js";
import { needsProgram } from "../support/available.js";
import { monkey, storyOf } from "../support/monkey.js";
import { OBEDIENT, obeying, onRestart, TURN, testFile, toy } from "../support/toy.js";

test("a signature ignores names, numbers, times, addresses and ids, and keeps the words", () => {
  const node = fc
    .tuple(fc.constantFrom("n", "sentinel", "db-main"), fc.nat(99))
    .map((parts) => parts.join(""));
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true });
  const varying = fc.oneof(
    node,
    fc.integer().map(String),
    fc.double({ min: 0, noNaN: true, max: 1e9 }).map((ms) => `${ms.toFixed(3)}ms`),
    fc.ipV4().map((ip) => `${ip}:2379`),
    fc.uuid(),
    date.map((one) => one.toISOString()),
    date.map((one) => one.toUTCString().slice(0, -4)),
    fc.array(node, { minLength: 1, maxLength: 5 }).map((names) => names.join(", ")),
  );
  fc.assert(
    fc.property(node, varying, varying, fc.constantFrom("sync", "write"), (name, a, b, verb) => {
      assert.equal(
        signatureOfOhDarn(`${name} ${a} ERROR: cannot ${verb} to ${b}!`),
        `oh-darn: * ERROR: cannot ${verb} to *!`,
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a missing line has one signature, however many nodes owed it", async () => {
  const body = `${TURN} await log.expect(cluster.all.slice(turn - 1).map((node) => ({ pattern: "leads", nodes: [node] })), () => {}, { timeout: turn + "0ms" });`;
  const run = await obeying(1, body, { args: ["--iterations", "3"] });
  assert.deepEqual(run.summary.distinct, [
    { signature: "missing: /leads/ from * did not come", count: 3, iteration: 1 },
  ]);
});

test("a signature does not depend on the message", () => {
  const finding = { kind: "audit", audit: "data2", symptom: "rows", values: ["3 rows", "2 rows"] };
  for (const message of ["one wording", "another"])
    assert.equal(
      signatureOf({ ...finding, message }),
      'audit: the audit "data2" does not hold: expected * rows, but * gave * rows',
    );
});

test("exits are told apart by their signal and by the Oh Darn before them", () => {
  const exit = (status, ...causes) =>
    signatureOf(
      { kind: "exit", symptom: "unasked", status },
      causes.map((text) => ({ kind: "oh-darn", signature: signatureOfOhDarn(text) })),
    );
  const all = [exit(1), exit(139), exit(1, "n1 panic: nil map"), exit(1, "n1 panic: bad index")];
  assert.equal(new Set(all).size, 4);
});

const SHOUTS = `${TURN} const node = cluster.all[turn % 3]; if (turn !== 4) await tell(node, turn === 3 ? "echo ERROR: other" : "echo ERROR: lease " + turn + " of " + node.name);`;
const five = (status, keys, ...args) =>
  obeying(status, SHOUTS, { keys, args: ["--iterations", "5", ...args] });

test("failures are grouped, and the entry that the report offers makes one known", async () => {
  const run = await five(1);
  assert.deepEqual(run.summary.distinct, [
    { signature: "oh-darn: ERROR: lease * of *", count: 3, iteration: 1 },
    { signature: "oh-darn: ERROR: other", count: 1, iteration: 3 },
  ]);
  assert.equal(run.stdout.match(/> \S+ n\d ERROR: lease/g).length, 1);
  assert.match(run.stdout, /2 distinct failures:\n.*lease.*\n +3 times, first in test 1/);
  const { known } = parse(/<pre>(known:[^<]*)/.exec(run.file("report.html"))[1].replaceAll("&quot;", '"'));
  const half = await five(1, { known }, "--until-fail");
  assert.deepEqual([half.summary.known, half.summary.failed, half.summary.iterations], [2, 1, 3]);
  const green = await five(0, { known: [...known, { pattern: "other$", reason: "ticket 7", test: "mine" }] });
  assert.deepEqual(
    [green.summary.known, green.summary.failed, green.summary.passed, green.summary.failures],
    [4, 0, 1, []],
  );
  assert.match(green.stdout, /known: ticket 7[\s\S]*PASSED: 1 passed, 0 failed, 4 known failures/);
  assert.match(green.file("junit.xml"), /failures="0"[\s\S]*<skipped message="known failure \(ticket 7\)/);
  assert.equal(
    (await five(1, { known: [{ pattern: "ERROR", reason: "r", test: "stop" }] })).summary.known,
    0,
  );
});

test("a known failure hides no other, and known failures alone are no pass", async () => {
  const keys = { known: [{ pattern: "code 1$", reason: "r" }] };
  const flood = 'await tell(n, "for i in $(seq 100); do echo ERROR: code 1; done");';
  const run = await obeying(1, `${flood} await tell(n, "echo ERROR: code 2");`, { keys });
  assert.deepEqual([run.summary.known, run.summary.failures[0].message], [0, "n1 ERROR: code 2"]);
  assert.match((await obeying(3, flood, { keys })).stderr, /no test passed/);
  const slip = await obeying(3, `${TURN} if (turn === 1) { ${flood} throw new Error("slip"); }`, {
    keys,
    args: ["--iterations", "2"],
  });
  assert.deepEqual([slip.summary.known, slip.summary.errors], [1, 1]);
  const many =
    'await tell(n, "for a in a b c d e f g h; do for b in a b c d e f g h; do echo ERROR: $a$b code 1; done; done");';
  assert.match((await obeying(1, many, { keys })).summary.failures[0].message, /more than 50 sorts/);
});

test("a known failure needs a reason, one way to name it, and a test that exists", async () => {
  for (const [entry, message] of [
    [{ pattern: "x" }, /monkey.yaml:\d+: known\[0\].reason is required/],
    [{ reason: "r" }, /needs either signature or pattern/],
    [{ reason: "r", pattern: "(" }, /is not a valid regular expression/],
    [{ reason: "r", signature: "s", test: "restrat" }, /Did you mean "restart"/],
    [{ reason: "r", signature: "s", settings: { save: true } }, /Did you mean "safe"/],
    [{ reason: "r", signature: "s", settings: { size: 1 } }, /known\[0\].settings.size is drawn/],
  ]) {
    const settings = { safe: false, size: { values: [1, 2], draw: "boot" } };
    assert.match((await monkey(2, ["list"], { cwd: toy({ settings, known: [entry] }) })).stderr, message);
  }
});

test("a failure that is known under some settings is new under others", async () => {
  const keys = {
    settings: { safe: false },
    known: [{ pattern: "ERROR", settings: { safe: false }, reason: "r" }],
  };
  assert.equal((await five(0, keys)).summary.known, 4);
  assert.equal((await five(1, keys, "--until-fail", "--set", "safe=true")).summary.known, 0);
});

test("a failure that is known by a line of its test is new in a test without that line", async () => {
  const body = `${TURN} if (turn === 1) await tell(cluster.all[0], "echo out of ink"); await tell(cluster.all[0], "echo ERROR: blank");`;
  const keys = { known: [{ pattern: "ERROR", logged: "^out of ink$", reason: "r" }] };
  const { iterations } = await obeying(1, body, { keys, args: ["--iterations", "2"] });
  assert.deepEqual(
    iterations.map(({ known }) => known),
    ["r", undefined],
  );
});

test("signatures keep names from code and audits apart, and one long line together", async () => {
  const apart = [
    ...["Ipv6BindException", "test_sha256_mismatch"].map((word) => signatureOfOhDarn(`n1 ERROR: ${word}`)),
    ...["s3-objects", "v2-keys"].map((name) => signatureOf({ kind: "audit", audit: name, symptom: "no" })),
  ];
  assert.equal(new Set(apart).size, 4);
  const line = '"echo ERROR: $(seq -s , " + 50 * turn + ") failed at the end"';
  const run = await obeying(1, `${TURN} await tell(n, ${line});`, { args: ["--iterations", "4"] });
  assert.deepEqual(run.summary.distinct, [
    { signature: "oh-darn: ERROR: * failed at the end", count: 4, iteration: 1 },
  ]);
});

test("Python's tracebacks are told apart by their exceptions", needsProgram("python3"), async () => {
  const body = `${TURN} await tell(n, ["python3 -c 1/0", "python3 -c 'dict()[7]'"][turn % 2]);`;
  const run = await obeying(1, body, { keys: { ohDarn: ["Traceback"] }, args: ["--iterations", "3"] });
  assert.deepEqual(
    run.summary.distinct.map(({ signature, count }) => [signature.split("last): ")[1], count]),
    [
      ["KeyError: *", 2],
      ["ZeroDivisionError: division by zero", 1],
    ],
  );
});

test("a rare failure is shown though a frequent one came first in its test", async () => {
  const body = `${TURN} await tell(n, "echo ERROR: frequent" + (turn === 3 ? "; echo panic: rare" : ""));`;
  const run = await obeying(1, body, { args: ["--iterations", "4"] });
  assert.deepEqual(
    run.summary.distinct.map(({ signature, count }) => [signature, count]),
    [
      ["oh-darn: ERROR: frequent", 3],
      ["oh-darn: panic: rare", 1],
    ],
  );
  for (const text of [run.stdout, run.file("summary.md"), run.file("junit.xml")])
    assert.match(text, /n1 panic: rare/);
});

test("nothing that follows a known failure is excused with it", async () => {
  const known = [{ pattern: "code 1$", reason: "r" }];
  const shout = 'await tell(n, "echo ERROR: code 1");';
  const second = (status, body, keys, iterations) =>
    obeying(status, `${TURN} if (turn === 2) { ${body} }`, {
      keys: { known, ...keys },
      args: ["--iterations", iterations],
    });
  // This command has the node log while the evidence is taken.
  const evidence = {
    commands: {
      late: "rm -f {dir}/done; echo 'echo ERROR: code 2' >{dir}/orders; until test -e {dir}/done; do sleep 0.01; done",
    },
  };
  for (const iterations of ["2", "3"]) {
    const { failures } = (await second(1, shout, { evidence }, iterations)).summary;
    assert.match(failures[0].message, /ERROR: code 2/);
  }
  const audits = [{ name: "intact", run: "test ! -e broken", expect: "all", timeout: "2s" }];
  const halt = 'await n.exec("touch broken"); await log.expect("code 1", () => {}, { timeout: "10ms" });';
  const run = await second(1, halt, { audits, known: [{ pattern: "did not come", reason: "r" }] }, "3");
  assert.deepEqual(
    run.summary.failures.map(({ test: name, kind }) => [name, kind]),
    [["(recovery)", "audit"]],
  );
});

test("an entry holds in the recovery from its own test, and no other entry with its reason does", async () => {
  const known = [
    { pattern: "replaying", logged: "^marked$", reason: "accepted" },
    { pattern: "corrupt", logged: "fsync is off", reason: "accepted" },
  ];
  const body = `await cluster.all[1].kill(); await tell(cluster.all[0], "echo marked; echo ERROR: replaying");`;
  const restartingWith = (status, word) =>
    obeying(status, body, { keys: { known, start: onRestart(`echo ERROR: ${word}`, OBEDIENT) } });
  assert.match((await restartingWith(3, "replaying")).stdout, /did not recover: n2 ERROR: replaying/);
  assert.ok(storyOf(await restartingWith(1, "corrupt")).includes("recovery fail"));
});

const LOSING_AT_SHUTDOWN = `trap "echo ERROR: lost at shutdown; exit" TERM; echo ready; while :; do sleep 0.05; done`;

test("a run whose last test has a known failure still judges a shutdown, and names the tests that it never drew", async () => {
  const keys = {
    start: LOSING_AT_SHUTDOWN,
    audits: [{ name: "clean", run: "test ! -e {dir}/dirty", expect: "all" }],
    known: [{ pattern: 'the audit "clean"', reason: "r" }],
    timeout: { default: "20s", audit: "200ms" },
  };
  const files = {
    "tests-bank/mine.ts": Object.values(testFile(`await n.exec(["touch", n.dir + "/dirty"]);`))[0],
  };
  const args = ["run", "--only", "mine", "--only", "start", "--iterations", "1"];
  const run = await monkey(1, args, { cwd: toy(keys, files) });
  assert.deepEqual(storyOf(run).slice(-3), ["mine fail", "rebuild pass", "shutdown fail"]);
  assert.match(run.stdout, /not run: start \(never drawn/);
});

test("an entry that holds in a test whose cluster is spent holds in the shutdown that follows", async () => {
  const known = [{ pattern: "lost at shutdown", during: "pause", reason: "r" }];
  const ending = (status, rebuildAfter) =>
    obeying(status, "await n.pause();", {
      keys: { start: LOSING_AT_SHUTDOWN, known, bank: { mine: { rebuildAfter } } },
    });
  await Promise.all([ending(0, true), ending(1, false)]);
});
