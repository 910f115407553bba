import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { IDLE, onRestart, toy } from "../support/toy.js";

/** The files of a run, and its output, that hold a secret. */
function leaksOf(run) {
  const folder = join(run.cwd, "logs");
  const files = readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name)).isFile(),
  );
  return [
    ...files.filter((name) => readFileSync(join(folder, name)).includes("hush-")),
    ...(run.output.match(/.*hush-.*/g) ?? []),
  ];
}

const ONCE = ["run", "--sequence", "restart", "--iterations", "1"];

test("a node gets from the calling shell only what finds programs, and what passEnv names", async () => {
  const start = `echo "[$DEPLOY_TOKEN][$REGION]"; echo ready; ${IDLE}`;
  const env = { DEPLOY_TOKEN: "hush-shell", REGION: "north" };
  assert.match((await monkey(0, ONCE, { cwd: toy({ start }), env })).file("cluster.log"), / \[\]\[\]\n/);
  const passed = await monkey(0, ONCE, { cwd: toy({ start, passEnv: ["REGION", "DEPLOY_TOKEN"] }), env });
  assert.match(passed.file("cluster.log"), / \[<withheld>\]\[north\]\n/);
});

test("no value of env, --set or a hook reaches the run's folder, by a log, a file or a core", async () => {
  const spill = `echo "ERROR as $DB_PASSWORD at $URL"; env >env.txt; grep -v PLAIN env.txt >seen; sh -c 'kill -SEGV $$'`;
  const keys = {
    start: onRestart(spill),
    settings: { account: "nobody", token: { variable: "THE_TOKEN" }, size: 1 },
    env: {
      DB_PASSWORD: "hush-env",
      URL: "db://me:hush-url@db",
      PLAIN: "hush-plain-{account}",
      API_TOKEN: "{token}",
    },
    evidence: { files: ["seen"], commands: { token: "echo $API_TOKEN" } },
  };
  const args = [
    ...ONCE,
    "--set",
    "account=hush-set",
    "--set",
    "size=5",
    "--on-failure",
    ": hush-hook",
    "--on-end",
    ": hush-end",
  ];
  const run = await monkey(1, args, { cwd: toy(keys), env: { THE_TOKEN: "hush-variable" } });
  assert.deepEqual(leaksOf(run), []);
  assert.match(run.stdout, /ERROR as <withheld> at db:\/\/me:<withheld>@db/);
  assert.match(run.stdout, /repeat with: .*--set 'account=<withheld>' --set size=5/);
  const { nodes } = JSON.parse(run.file("evidence/0001-restart/failure.json"));
  assert.equal(nodes.flatMap(({ cores }) => cores).length, 1);
  assert.match(
    (await monkey(2, ONCE, { cwd: run.cwd })).stderr,
    /the setting token needs the variable THE_TOKEN/,
  );
});

test("nor does a secret get there as a part of a signature, a template or an ignore entry", async () => {
  const keys = {
    start: onRestart("echo seen {db} $CONN; echo ERROR the login with {db} was refused"),
    settings: { db: { variable: "DB_PASSWORD" } },
    env: { CONN: "host=a password=hush-in.Pair+7" },
  };
  const run = await monkey(1, ONCE, { cwd: toy(keys), env: { DB_PASSWORD: "hush-a.Secret+7" } });
  assert.deepEqual(leaksOf(run), []);
  assert.match(run.stdout, /pattern: 'the login with \\S\+ was refused'/);
});

test("resume, replay and shrink say which value to supply, and work once they have it", async () => {
  const start = `[ {account} != nobody ] || exit; ${onRestart("echo ERROR again")}`;
  const cwd = toy({ start, settings: { account: "nobody" } });
  const set = ["--set", "account=hush-set"];
  await monkey(1, [...ONCE, ...set, "--out", "logs/a", "--jobs", "2", "--on-end", "true"], { cwd });
  const resume = ["run", "--resume", "logs/a", "--iterations", "2"];
  assert.match(
    (await monkey(2, resume, { cwd })).stderr,
    /a command for --on-end, which its folder does not hold/,
  );
  for (const [status, args] of [
    [1, [...resume, "--on-end", "true"]],
    [1, ["replay", "logs/a", "--to", "1"]],
    [0, ["shrink", "logs/a"]],
  ]) {
    assert.match((await monkey(2, args, { cwd })).stderr, /Supply it with --set account=VALUE/);
    assert.deepEqual(leaksOf(await monkey(status, [...args, ...set], { cwd })), []);
  }
});

test("a secret in a probe's output stays hidden where the output is cut short", async () => {
  const keys = {
    env: { PASSWORD: "hush-and-then-a-long-tail" },
    probes: { settled: "printf '%140s' x | tr ' ' x; echo $PASSWORD; false" },
    timeout: { settle: "200ms", boot: "1s" },
  };
  const run = await monkey(1, ONCE, { cwd: toy(keys) });
  assert.match(run.stdout, /x<withheld>\.\.\./);
  assert.deepEqual(leaksOf(run), []);
});
