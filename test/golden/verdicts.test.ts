import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { assertGolden } from "fuzzy-monkey/golden";
import { stringify } from "yaml";
import { needsProgram } from "../support/available.js";
import { allGone, endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { ASKS_WORD, goldenFolder, server, spec } from "./kit.js";

const rewrite = (cwd, keys) => writeFileSync(join(cwd, "golden.yaml"), stringify(spec(keys)));

/** Each is a session that gives the server its mode, with the one limit that it must run into. */
const HOSTILE = [
  ["never listens", "deaf", { boot: "300ms" }, /did not listen on port \d+ within 300ms/],
  [
    "daemonizes",
    "forks",
    {},
    /exited with status 0 before it listened on port \d+ \(a server must stay in the foreground\)/,
  ],
  [
    "dies",
    "dies",
    {},
    /exited with status 7 in mid-session: it closed the connection before "word" came, at step 1[\s\S]*out of cheese/,
  ],
  ["says nothing", "mute", { idle: "200ms" }, /was silent for 200ms before "word" came, at step 1/],
  ["floods", "floods", { limit: "100kB" }, /was still talking at the session's limit of 100kB/],
  ["drips", "drips", { timeout: "500ms" }, /when the session's timeout of 500ms ran out/],
];
const MOODY = `mode=\${MODE:+{args}}; case $mode in deaf) exec sleep 1000;; forks) sleep 1000 & exit;; esac; exec ${server("mode=$mode")}`;
const hostileSessions = (hasLimits) =>
  HOSTILE.map(([name, args, limits]) => ({
    name,
    args,
    steps: [...ASKS_WORD.steps, "drain"],
    ...(hasLimits && limits),
  }));

function assertEach({ stdout }, label, side) {
  const reports = stdout.split(/^(?=\S)/m);
  for (const [name, , , message] of HOSTILE) {
    const report = reports.find((one) => one.startsWith(`${label.padEnd(8)}${name} (`));
    assert.match(report ?? stdout, new RegExp(`^${label} .*\\n +the ${side} `));
    assert.match(report, message);
  }
}

describe("a hostile server gets a clear verdict, and is gone afterwards", () => {
  const moody = { start: MOODY, env: { MODE: "on" } };

  test("as the reference, it makes the session invalid", async () => {
    const cwd = goldenFolder({ reference: moody, candidate: moody, sessions: hostileSessions(true) });
    assertEach(
      await monkey(3, ["golden"], { cwd, env: { FUZZY_MONKEY_NAMESPACES: "off" } }),
      "INVALID",
      "reference",
    );
  });

  test("as the candidate, it fails", async () => {
    const cwd = goldenFolder({ reference: MOODY, sessions: hostileSessions(false) });
    await monkey(0, ["golden", "--record"], { cwd });
    rewrite(cwd, { reference: MOODY, candidate: moody, sessions: hostileSessions(true) });
    assertEach(await monkey(1, ["golden", "--recorded"], { cwd }), "FAIL", "candidate");
  });
});

test("two empty transcripts are not a pass, and nothing is recorded of them", async () => {
  const mute = server("mode=mute");
  const cwd = goldenFolder({
    reference: mute,
    candidate: mute,
    idle: "100ms",
    sessions: [{ name: "s", steps: [{ send: "word" }] }],
  });
  assert.match((await monkey(3, ["golden"], { cwd })).stdout, /the reference said nothing/);
  assert.match((await monkey(3, ["golden", "--record"], { cwd })).stdout, /nothing was recorded/);
  assert.deepEqual(readdirSync(cwd), ["golden.yaml"]);
});

test("a command that is not there is no fault of the candidate's", async () => {
  const { stdout } = await monkey(3, ["golden"], {
    cwd: goldenFolder({ candidate: "no-such-server {port}" }),
  });
  assert.match(stdout, /ERROR .*\n +cannot run the candidate: .*no-such-server.*not found/);
});

test(
  "a failure outranks an invalid session, and JUnit tells them apart",
  needsProgram("xmllint"),
  async () => {
    const sessions = [
      { name: "same", steps: [{ send: "echo a", until: "a" }] },
      { ...ASKS_WORD, name: '<b>&"\x1b' },
      { ...ASKS_WORD, name: "insane", sanity: "goodbye" },
    ];
    const cwd = goldenFolder({ candidate: server("'word=]]></failure>\x01'"), sessions, masks: "unseen" });
    const { stdout } = await monkey(1, ["golden", "--junit", "out/junit.xml"], { cwd });
    assert.match(stdout, /unused mask: \/unseen\/\ngolden: 1 passed, 1 failed, 1 invalid/);
    assert.ok(!stdout.includes("\x1b") && !stdout.includes("\x01"));
    const query = (path) =>
      execFileSync("xmllint", ["--xpath", path, "out/junit.xml"], { cwd, encoding: "utf8" }).trim();
    assert.equal(query("concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)"), "311");
    assert.equal(query("string(//testcase[failure]/@name)"), '<b>&"\\x1b');
    assert.match(query("string(//failure)"), /^\+ word \]\]><\/failure>\\x01\\r\\n$/m);
    assert.match(query("string(//error/@message)"), /sanity check \/goodbye\//);
  },
);

test("a recording stands in for the reference, until its session changes", async () => {
  const binary = { name: "binary", steps: [{ send: "bytes 00ff0ac3a9", until: { bytes: 5 } }] };
  const cwd = goldenFolder({ sessions: [ASKS_WORD, binary] });
  const file = join(cwd, "golden.recorded.json");
  const check = (keys, options) => {
    rewrite(cwd, { reference: undefined, sessions: [ASKS_WORD, binary], ...keys });
    return assertGolden(cwd, options);
  };
  const reference = server();
  await assert.rejects(check(), /there is no recording .* --record/);
  await check({ reference }, { record: true, only: "bin*" });
  await assert.rejects(check(), /the session "word" is not in/);
  await check({ reference }, { record: true, only: "word" });
  await assert.rejects(check({ candidate: server("word=other") }), /- word hello\\r\\n\n +\+ word other/);
  assert.equal((await check({ candidate: server("word=other"), masks: "hello|other" })).sessions.length, 2);
  await assert.rejects(
    check({ sessions: [{ ...ASKS_WORD, args: "x=y" }] }),
    /has changed since it was recorded/,
  );
  const later = readFileSync(file, "utf8").replace('"format": 1', '"format": 2');
  writeFileSync(file, later);
  await assert.rejects(check({ reference }, { record: true }), /reads only format 1/);
  assert.equal(readFileSync(file, "utf8"), later);
});

for (const [signal, namespaces] of [
  ["SIGINT", "on"],
  ["SIGKILL", "on"],
  ["SIGKILL", "off"],
]) {
  test(`nothing is left after ${signal}, with namespaces ${namespaces}`, async () => {
    const [meeting, outside] = [scratch(), scratch()];
    const placing = { config: "a\n", configPath: join(outside, "new/server.conf") };
    const cwd = goldenFolder({
      ...placing,
      sessions: [{ name: "waits", steps: [{ send: `meet ${meeting}`, until: "met" }] }],
    });
    const run = startMonkey(["golden", "--junit", "junit.xml"], {
      cwd,
      env: { FUZZY_MONKEY_NAMESPACES: namespaces },
    });
    await until(() => readdirSync(meeting).length > 0, "the session to begin");
    run.child.kill(signal);
    await (signal === "SIGINT" ? endsWith(130, run) : allGone(run));
    assert.ok(!existsSync(join(outside, "new")));
    if (signal === "SIGINT") assert.match(readFileSync(join(cwd, "junit.xml"), "utf8"), /errors="1"/);
  });
}

test("--junit replaces an earlier report, and no other file", async () => {
  const cwd = goldenFolder({ sessions: [{ name: "same", steps: [{ send: "echo a", until: "a" }] }] });
  const [own] = readdirSync(cwd).filter((name) => name.endsWith(".yaml"));
  const before = readFileSync(join(cwd, own), "utf8");
  assert.match((await monkey(2, ["golden", "--junit", own], { cwd })).stderr, /so it is not overwritten/);
  assert.equal(readFileSync(join(cwd, own), "utf8"), before);
  for (const _ of [1, 2]) await monkey(0, ["golden", "--junit", "junit.xml"], { cwd });
});
