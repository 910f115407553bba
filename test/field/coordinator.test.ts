import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { childrenOf } from "../../bench/capture-subjects.js";
import { needsNamespaces } from "../support/available.js";
import { allGone, endsWith, monkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { NODES, pathsOf, program, project, REPORTING, startField, validated } from "./kit.js";

const IMPORTS = 'import { choice, desireSnapshot, isValidationRun } from "fuzzy-monkey/field";';
const NO_COMPILER = { CC: "no-such-cc", FUZZY_MONKEY_CACHE: scratch() };

const LATER = program(
  `const seen = ++count;
  desireSnapshot("later");
  const way = choice(["at once", "timer", "file", "zlib", "promise", "oh darn", "excused", "lease", "collect"], "way");
  if (!isValidationRun()) return;
  if (way === "timer") await new Promise((done) => setTimeout(done, 60));
  if (way === "file") await fs.promises.readFile("app.mjs");
  if (way === "zlib") await new Promise((done) => gzip("text", done));
  if (way === "promise") Promise.reject(new RangeError("nobody waits"));
  if (way === "oh darn") console.error("\\x1b[31mERROR:\\x1b[0m it is bad");
  if (way === "excused") console.error("ERROR: it is expected");
  if (way === "lease") setTimeout(() => console.log("too late"), 30_000);
  if (way === "collect") for (let n = 0, kept = []; n < 2e6; n++) kept[n % 1e5] = { n };
  console.log(seen === count ? "same state" : "an inherited timer ran");`,
  'import { gzip } from "node:zlib"; let count = 0; process.on("unhandledRejection", () => {}).on("uncaughtException", () => {});',
);

async function followsItsWork(flags, node) {
  const run = await validated(LATER, {
    ...REPORTING,
    node,
    flags: [...REPORTING.flags, ...flags, "--ignore", "is expected"],
  });
  const { promise, "oh darn": ohDarn, excused, ...quiet } = pathsOf(run);
  assert.deepEqual(Object.values(quiet), new Array(6).fill({ outcome: "end", trace: ["same state"] }));
  assert.deepEqual(
    [promise.message, ohDarn.message, excused.outcome],
    ["RangeError: nobody waits", "ERROR: it is bad", "end"],
  );
  assert.deepEqual(
    run.findings().map(({ kind }) => kind),
    ["error", "oh-darn"],
  );
}

for (const node of NODES)
  test(`a fork follows its own work to the end, and no other, on ${node}`, () => followsItsWork([], node));
test("so does a playback", await needsNamespaces(), () => followsItsWork(["--snapshots", "playback"]));

test("only the first lap of a loop branches, and work beside it still does", async () => {
  const source =
    program(`const lap = async () => { desireSnapshot("lap"); await null; console.log(choice(["a", "b"], "letter")); };
    await Promise.all([lap(), lap()]);
    while (isValidationRun()) await new Promise((done) => setTimeout(done, 900)).then(lap);`);
  const paths = pathsOf(await validated(source, REPORTING));
  assert.deepEqual(Object.keys(paths), ["a", "b"]);
  assert.deepEqual(paths.b.trace.slice(0, 2), ["b", "a"]);
});

test("it stands in for node, and finishes the validation after the program has ended", async () => {
  const source = program(
    'desireSnapshot("last"); if (isValidationRun()) throw new Error("slot " + choice([1, 2, 3], "slot"));',
    'globalThis.finish = () => { console.log(fs.readFileSync(0, "utf8") + process.argv[2]); fs.writeFileSync("pid", String(process.pid)); process.exit(7); };',
  );
  const waiter = `import fs from "node:fs";
    import walk from "./reporter.mjs";
    export default async (start) => {
      while (!fs.existsSync("pid") || fs.existsSync("/proc/" + fs.readFileSync("pid"))) await new Promise((done) => setTimeout(done, 10));
      await walk(start);
    };`;
  const cwd = project({ "app.mjs": source, "waiter.mjs": waiter, ...REPORTING.files });
  const run = startField(["node", "app.mjs", "--cpu"], { cwd, flags: ["--strategy", "waiter.mjs"] });
  run.child.stdin.end("input ");
  await endsWith(7, run);
  assert.equal(run.stdout, "input --cpu\n");
  assert.match(run.stderr, /1 validation, 3 paths, 1 finding in out\/findings\.jsonl/);
  assert.deepEqual([run.findings().length, run.saved().findings[0].times], [1, 3]);
});

const SERVICE = `${IMPORTS} setInterval(() => { desireSnapshot("tick"); if (choice([0, 1], "spin") && process.argv[2]) for (console.log("spins");;); }, 10);`;

test("start, stop, status and config act on it while it runs", async (t) => {
  const cwd = project({
    "app.mjs": SERVICE,
    "wrong.mjs": "export default 5;",
    "slip.mjs":
      "export default () => { setTimeout(() => { throw new Error('late'); }); throw new Error('slip'); };",
  });
  const run = startField(["node", "app.mjs"], { cwd, flags: ["--stopped", "--interval", "1h"] });
  t.after(() => run.child.kill("SIGKILL"));
  await until(() => existsSync(join(cwd, "out/status.json")), "the coordinator");
  assert.match((await run.ask(3, "status")).stdout, /^stopped\n0 validations/);
  assert.match(
    (await monkey(2, ["field", "run", "--out", "out", "--", "true"], { cwd })).stderr,
    /another program is being validated/,
  );
  await run.ask(0, "start");
  await until(() => run.saved().validations === 1, "a validation");
  assert.match((await run.ask(2, "config", "--strategy", "wrong.mjs")).stderr, /must be a function/);
  assert.equal(run.saved().validations, 1, "the interval holds");
  const changed = await run.ask(
    0,
    "config",
    "--interval",
    "0s",
    "--strategy",
    "slip.mjs",
    "--memory",
    "64MB",
  );
  assert.match(changed.stdout, /memory +64MB\n.*\ninterval +0ms\n/);
  await until(
    () => /the strategy failed: late/.test(run.stderr) && run.saved().troubles > 1,
    "the new strategy",
  );
  assert.match((await run.ask(0, "stop")).stdout, /^stopped\n$/);
  const status = JSON.parse((await run.ask(0, "status", "--json")).stdout);
  assert.equal(status.lastTrouble, "the strategy failed: slip");
  run.child.kill("SIGINT");
  await endsWith(130, run);
  assert.deepEqual([run.saved().state, run.saved().troubles], ["ended", status.troubles]);
  assert.match((await run.ask(2, "start")).stderr, /has ended/);
});

/** The states of the copies below a process, which are the children of a keeper. */
function copiesOf(pid, isKeeper = false) {
  try {
    const [, state] = /\(monkey-field\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8")) ?? [];
    return isKeeper ? [state] : childrenOf(pid).flatMap((child) => copiesOf(child, state !== undefined));
  } catch {
    return [];
  }
}

test("a validation is held to its share and ended at its time, and kill -9 leaves nothing", async (t) => {
  const spinner =
    "export default async (start) => { await start.proceedWithChoice(start.getCurrentChoices()[1]); };";
  const cwd = project({ "app.mjs": SERVICE, "spin.mjs": spinner });
  const run = startField(["node", "app.mjs", "spin"], {
    cwd,
    flags: ["--strategy", "spin.mjs", "--max-time", "500ms", "--interval", "0s"],
  });
  t.after(() => run.child.kill("SIGKILL"));
  await until(
    () => existsSync(join(cwd, "out/status.json")) && run.saved().unfinished > 0,
    "the time to be up",
  );
  assert.match(run.saved().lastTrouble, /no path came to its end in 500ms/);
  await run.ask(0, "stop");
  assert.deepEqual(copiesOf(run.child.pid), []);
  await run.ask(0, "config", "--max-time", "10m");
  await run.ask(0, "start");
  await until(() => copiesOf(run.child.pid).includes("R"), "a copy to spin");
  await run.ask(0, "config", "--cpu", "1%");
  await until(() => copiesOf(run.child.pid).includes("T"), "the copy to be made to rest");
  run.child.kill("SIGKILL");
  await allGone(run);
});

test("a program that asks for no snapshot has not been validated", async () => {
  const run = await endsWith(0, startField(["node", "-e", ""]));
  assert.match(run.stderr, /nothing was validated: the program did not call desireSnapshot/);
  await run.ask(3, "status");
});

test("a playback that cannot get to its snapshot is no pass", await needsNamespaces(), async () => {
  const source = program(
    'desireSnapshot("after");',
    'import { execSync } from "node:child_process"; execSync("true");',
  );
  const run = await validated(source, { flags: ["--snapshots", "playback"] });
  assert.match((await run.ask(3, "status")).stdout, /a playback cannot get past a child process/);
});

test("where no copy can be confined, the program is not started", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "unshare"), "#!/bin/sh\necho 'unshare: not permitted' >&2; exit 1\n", {
    mode: 0o755,
  });
  const env = { ...NO_COMPILER, PATH: `${cwd}:${process.env.PATH}` };
  const { stderr } = await endsWith(3, startField(["touch", "ran"], { cwd, env }));
  assert.match(stderr, /no C compiler .* a playback cannot be confined here: unshare: not permitted/);
  assert.equal(existsSync(join(cwd, "ran")), false);
});

test("bad usage is named", async () => {
  const cases = {
    "strat --out x": /"strat" is not an action of field\. Did you mean "start"/,
    "run --out x": /needs a program/,
    "run --out x node app.js": /put -- before the program/,
    "run --out x --cpu 0.5 -- true": /--cpu must be from 1% to 100%, not "0.5"/,
    "run --out x --strategy randum -- true": /neither a strategy nor a file\. Did you mean "random"/,
    "run --out x --oh-darn ( -- true": /--oh-darn is not a valid regular expression/,
    "run --out x -- no-such-program": /there is no such program/,
    "stop --out x --cpu 5%": /--cpu has no meaning for field stop/,
    "status x": /x is not the folder of a field run/,
  };
  for (const [words, expected] of Object.entries(cases))
    assert.match((await monkey(2, ["field", ...words.split(" ")])).stderr, expected);
});

test("a status.json that is not the coordinator's own is left as it is", async () => {
  const cwd = scratch({ "out/status.json": '{ "mine": true }' });
  const { stderr } = await monkey(2, ["field", "run", "--out", "out", "--", "true"], { cwd });
  assert.match(stderr, /status\.json: it is not a status of field validation/);
  assert.equal(readFileSync(join(cwd, "out/status.json"), "utf8"), '{ "mine": true }');
});
