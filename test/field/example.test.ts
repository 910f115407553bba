import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { noPauseAt, pauseAt, proceedWith } from "fuzzy-monkey/field";
import { runToEnd } from "../../bench/capture-subjects.js";
import { Shop } from "../../examples/field/shop.js";
import { packageFile } from "../../src/base/package-files.js";
import { needsNamespaces } from "../support/available.js";
import { endsWith, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { startField } from "./kit.js";

const SERVER = ["node", packageFile("examples/field/server.js"), "0"];
const PATHS = 6;

/** One order, whose whole answer must be right. */
async function order(port) {
  const response = await fetch(`http://127.0.0.1:${port}/?item=cake&count=3`);
  assert.deepEqual([response.status, await response.text()], [200, "3 cake for 15\n"]);
}

async function findsDefect(t, options) {
  const run = startField(SERVER, { ...options, flags: ["--stopped", "--interval", "1h", ...options.flags] });
  t.after(() => run.child.kill("SIGKILL"));
  const port = await run.port();
  for (let sales = 0; sales < 16; sales++) await order(port);
  await run.ask(0, "start");
  await until(
    () => order(port).then(() => run.saved().validations + run.saved().troubles > 0),
    "a validation",
  );
  run.child.kill();
  await endsWith(143, run);
  const [finding, ...others] = run.findings();
  assert.deepEqual(
    [finding?.snapshot, finding?.choices, others],
    ["order", [1, "timeout", "declined"], []],
    run.output,
  );
  assert.match(finding.error, /^TypeError: Cannot read properties of undefined/);
  assert.match(finding.stack[0], /^Shop\.cancel .*shop\.js:\d+/);
  assert.deepEqual(
    finding.trace.map(({ choice }) => choice?.name),
    [undefined, "count", "payment", "second try"],
  );
  assert.match(finding.trace[2].at, /^Shop\.pay /);
  assert.ok(finding.trace[0].view.sales >= 16);
  assert.equal(run.saved().paths, PATHS);
  return run;
}

test("validation finds the shop's defect, no client notices, and the finding repeats in a unit test", async (t) => {
  const run = await findsDefect(t, { flags: [] });
  assert.equal(statSync(join(run.cwd, "out/findings.jsonl")).mode & 0o777, 0o600);
  assert.match(
    (await run.ask(1, "status")).stdout,
    /1 time at "order" with \[1,"timeout","declined"\]: TypeError/,
  );

  const [{ snapshot, choices, error, trace }] = run.findings();
  const shop = new Shop(devNull);
  while (shop.sales < trace[0].view.sales) await shop.order("cake", 3);
  pauseAt("snapshot", snapshot);
  pauseAt("choice");
  t.after(() => ["snapshot", "choice"].map((reason) => noPauseAt(reason)));
  for (const value of choices) proceedWith(value);
  await assert.rejects(shop.order("cake", 3), (thrown) => `${thrown}` === error);
});

test(
  "with no compiler it finds the same by playback, and says what that costs",
  await needsNamespaces(),
  async (t) => {
    const run = await findsDefect(t, { flags: [], env: { CC: "no-such-cc", FUZZY_MONKEY_CACHE: scratch() } });
    assert.match(run.stderr, /there is no C compiler \(no-such-cc\).*played back from a capture instead/);
    assert.equal(run.saved().snapshots, "playback");
  },
);

test("a fresh shop that is given the same choices shows no defect", async (t) => {
  const run = startField(SERVER, {
    flags: ["--interval", "0s", "--strategy", packageFile("examples/field/strategy.js")],
  });
  t.after(() => run.child.kill("SIGKILL"));
  const port = await run.port();
  // Orders that are refused sell nothing, so the shop stays fresh for as long as this takes.
  await until(async () => {
    const { validations, troubles } = run.saved();
    await (await fetch(`http://127.0.0.1:${port}/?item=tea&count=0`)).text();
    return validations + troubles > 0;
  }, "a validation");
  run.child.kill();
  await endsWith(143, run);
  const { paths, validations } = run.saved();
  assert.deepEqual([run.findings(), paths], [[], PATHS * validations]);
  assert.equal(existsSync(join(run.cwd, "ledger.txt")), false);
  await run.ask(0, "status");
});

test("the example's own unit tests pass", async () => {
  const { status, stdout } = await runToEnd(
    [process.execPath, "--test-reporter=tap", "shop.test.js"],
    packageFile("examples/field"),
    { NODE_TEST_CONTEXT: undefined },
  );
  assert.deepEqual([status, /^# pass (\d+)/m.exec(stdout)?.[1]], [0, "2"]);
});
