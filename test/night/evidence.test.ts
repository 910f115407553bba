import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, it, test } from "node:test";
import { allGone, monkey, startMonkey, storyOf } from "../support/monkey.js";
import { PLACES } from "../support/places.js";
import { OBEDIENT, obeying, TELL, TURN, testFile, toy } from "../support/toy.js";

/** Whether the kernel writes a core file beside the process that crashed. */
const dumpsCores =
  process.platform === "linux" && /^core/.test(readFileSync("/proc/sys/kernel/core_pattern", "utf8"));

for (const { title, keys, env, options } of PLACES) {
  describe(`after a failure on ${title}`, options, () => {
    it("the log, each node's state, and the files and commands that the system names are saved", async () => {
      const start = `cd {dir}; mkdir -p wal 'a b'; echo 1 >wal/1.log; echo 2 >wal/2.tmp; echo {node} >'a b/state'; ln -sf /etc/passwd 'a b/link'; ${OBEDIENT}`;
      const evidence = {
        files: ["wal/*.log", "{dir}/a b", "{here}/monkey.yaml", "absent"],
        commands: { status: "echo I am {node}; exit 3" },
      };
      const body = `${TELL} await tell(n, "echo last words"); await cluster.all[1].pause();
        await log.expect("never", () => n.exec(\`echo 'kill -SEGV $$' >\${n.dir}/orders\`));`;
      const cwd = toy(
        { ...keys, start, evidence, disk: title === "loopback" ? undefined : "16MB" },
        testFile(body),
      );
      const run = await monkey(1, ["run", "--sequence", "mine", "--iterations", "1"], { cwd, env });
      const saved = (name) => run.file(`evidence/0001-mine/${name}`);
      const [n1, n2, n3] = JSON.parse(saved("failure.json")).nodes;
      assert.match(
        saved("cluster.log"),
        /n1 ready\n[\s\S]*start of test 1[\s\S]*n1 last words\n[\s\S]*end of test 1: mine: fail/,
      );
      assert.deepEqual([n1.state, n2.state, n2.faults, n3.state], ["down", "paused", ["pause"], "up"]);
      for (const { name, files, gaps } of [n1, n2, n3]) {
        assert.deepEqual(
          files.filter((file) => file.startsWith("dir/")),
          ["dir/wal/1.log", "dir/a b/state"],
        );
        assert.equal(saved(`${name}/dir/a b/state`), `${name}\n`);
        assert.match(saved(`${name}/${files.find((file) => file.startsWith("root/"))}`), /^nodes: 3/);
        assert.equal(gaps.at(-1), "absent: there is no such regular file");
      }
      assert.equal(saved("n3/status.txt"), "I am n3\n[status 3]\n");
      assert.match(n2.gaps[0], /^status: cannot run a command on n2: it is paused/);
      assert.ok(n3.processes.length > 0);
      if (dumpsCores) assert.match(saved(`n1/${n1.cores[0]}`), /^.ELF/);
    });

    it("--until-fail --keep leaves the cluster as it failed, and says how to enter a node", async () => {
      const body = `${TELL} await cluster.all[2].kill(); await tell(n, "touch " + n.dir + "/scene; echo ERROR: x");`;
      const run = startMonkey(["run", "--sequence", "mine", "--until-fail", "--keep"], {
        cwd: toy({ ...keys, start: OBEDIENT }, testFile(body)),
        env,
      });
      await run.ended;
      const enter = /n1 is at .*enter with: (.*)/.exec(run.stdout)?.[1] ?? "";
      const input = "ls";
      try {
        assert.deepEqual([run.status, storyOf(run)], [1, ["boot pass", "mine fail"]], run.output);
        assert.match(execSync(enter.replace(" -it ", " -i "), { input, encoding: "utf8" }), /scene/);
      } finally {
        execSync(/remove the cluster with: (.*)/.exec(run.stdout)[1], { stdio: "pipe" });
      }
      await allGone(run);
    });
  });
}

const twice = (status, first, { keys, iterations = "2" } = {}) =>
  obeying(status, `${TURN} ${first}`, { keys, args: ["--iterations", iterations] });

test("a cluster that can be healed is, with its faults undone and its data kept", async () => {
  const run = await twice(
    1,
    `if (turn === 1) { await n.exec("touch kept"); await cluster.all[1].pause(); await cluster.all[2].kill(); await log.expect("never", () => {}, { timeout: "10ms" }); }
    if (cluster.up.length < 3 || (await n.exec("test -e kept")).status !== 0) throw new Error("not healed");`,
  );
  assert.deepEqual(storyOf(run), ["boot pass", "mine fail", "recovery pass", "mine pass", "shutdown pass"]);
});

test("a cluster that does not recover, fails twice in a row, or fails an audit is rebuilt", async () => {
  const start = `test -e {dir}/broken && exit 1; ${OBEDIENT}`;
  const broken = await twice(
    1,
    'if (turn === 1) { await n.exec("touch broken"); await n.kill(); await log.expect(signals.ready(n), () => n.start()); }',
    { keys: { start } },
  );
  assert.deepEqual(storyOf(broken).slice(1, 5), ["mine fail", "recovery skip", "rebuild pass", "mine pass"]);
  assert.equal(broken.summary.failed, 1);
  const loud = await twice(1, 'if (turn < 3) await tell(n, "echo ERROR: x");', { iterations: "3" });
  assert.deepEqual(storyOf(loud).slice(1, 5), ["mine fail", "recovery pass", "mine fail", "rebuild pass"]);
  const wrong = await twice(
    1,
    'if (turn === 1) audit({ name: "no", run: "false", expect: "all", timeout: "10ms" });',
  );
  assert.deepEqual(storyOf(wrong).slice(1, 3), ["mine fail", "rebuild pass"]);
});

test("another failure during the recovery counts too", async () => {
  const start = `test -e {dir}/old && echo ERROR: on return; touch {dir}/old; ${OBEDIENT}`;
  const run = await twice(
    1,
    'if (turn === 1) { await cluster.all[2].kill(); await tell(n, "echo ERROR: first"); }',
    { keys: { start } },
  );
  assert.deepEqual(
    run.summary.failures.map(({ test: name }) => name),
    ["mine", "(recovery)"],
  );
});

test("hooks get a failure and the verdict as text, and cannot change them", async () => {
  const hooks = [
    ...[
      "--on-failure",
      'echo "$FUZZY_MONKEY_COUNT $FUZZY_MONKEY_TEST $FUZZY_MONKEY_MESSAGE"; ls "$FUZZY_MONKEY_EVIDENCE"; exit 9',
    ],
    ...[
      "--on-end",
      'echo "end $FUZZY_MONKEY_VERDICT $FUZZY_MONKEY_FAILED"; head -n 3 "$FUZZY_MONKEY_FOLDER/summary.md"',
    ],
  ];
  const run = await obeying(1, `await tell(n, "echo 'ERROR: $(exit)'");`, {
    args: ["--iterations", "2", ...hooks],
  });
  assert.match(
    run.stdout,
    /^1 mine n1 ERROR: \$\(exit\)\ncluster.log\nfailure.json\nnote: .*--on-failure gave status 9\n[\s\S]*^2 mine/m,
  );
  assert.match(run.stdout, /^end fail 2\n[\s\S]*## Fuzzy Monkey: failed\n$/m);
  assert.equal(run.summary.errors, 0);
});
