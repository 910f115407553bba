// However a run ends, its hosts get back to how they were.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { clean, watchedHosts } from "../ssh/kit.js";
import { needsHosts } from "../support/available.js";
import { allGone, endsWith, monkey, startMonkey, storyOf, until } from "../support/monkey.js";
import { TURN, testFile, toy } from "../support/toy.js";

const HEAL_LIMIT_MS = 30_000;
const KEYS = { hosts: ["h1", "admin@h2"], nodes: 2, quorum: "none", disk: "8MB" };
const ONCE = ["run", "--sequence", "mine", "--iterations", "1"];
const HOLD_FAULTS = `await network.impair({ bandwidth: "100kB" }); await cluster.all[1].slow(0.5); await n.isolate();
  await n.pause(); await new Promise((resolve) => setTimeout(resolve, 600_000));`;

describe("the end of a run on ssh", needsHosts(), () => {
  const hosts = watchedHosts(["plain", "systemd"]);
  const isCut = async () =>
    /timed out/.test(await hosts.on("h1", "socat /dev/null TCP:10.99.0.2:9,connect-timeout=1 2>&1; :"));

  async function inMidPartition() {
    const run = startMonkey(ONCE, { cwd: toy(KEYS, testFile(HOLD_FAULTS)) });
    await run.reaches("pause");
    assert.deepEqual([await isCut(), await hosts.areAsFound()], [true, false]);
    return run;
  }

  /** This is a promise of the product's, and the one limit on time that is held to here. */
  async function healsAfter(run, signal, test) {
    const since = performance.now();
    run.child.kill(signal);
    await until(async () => !/fuzzy_monkey/.test(await hosts.on("h1", "nft list tables")), "h1 to heal");
    await until(async () => !/fuzzy_monkey/.test(await hosts.on("h2", "nft list tables")), "h2 to heal");
    const ms = Math.round(performance.now() - since);
    test.diagnostic(`healed in ${ms} ms`);
    assert.equal(await isCut(), false);
    await until(hosts.areAsFound, "all to be undone");
    return ms;
  }

  it("refuses a second run, and heals within 30 s of kill -9 in mid-partition", async (test) => {
    const run = await inMidPartition();
    const second = await monkey(3, ["run"], { cwd: toy(KEYS) });
    assert.match(second.output, new RegExp(`cannot take h1: .*it is held by the run ${run.journal[0].run}`));
    assert.match((await clean(run.tmp)).stdout, /left alone, as its run is still going/);
    assert.ok(await isCut());
    assert.ok((await healsAfter(run, "SIGKILL", test)) < HEAL_LIMIT_MS);
    await allGone(run);
  });

  it("heals when the controller falls silent, which then blames no node", async (test) => {
    const run = await inMidPartition();
    await healsAfter(run, "SIGSTOP", test).finally(() => run.child.kill("SIGCONT"));
    await endsWith(3, run);
    assert.match(run.output, /lost the connection to/);
  });

  it("keeps a failure's cluster and its evidence, until clean", async () => {
    const keys = {
      ...KEYS,
      start:
        "mkdir -p wal; cp {here}/seed wal/{node}; echo ready; while sleep 0.05; do echo tick; touch alive; done",
      chatter: ["tick"],
      evidence: { files: ["wal/*", "/etc/hosts", "absent"], commands: { who: "id -un" } },
    };
    const failing = `await n.isolate(); await n.crash(); await cluster.all[1].exec("logger ERROR: bad");`;
    const cwd = toy(keys, { ...testFile(failing), seed: "sown" });
    const run = startMonkey([...ONCE, "--until-fail", "--keep"], { cwd });
    await run.ended;
    assert.equal(run.status, 1, run.output);
    const saved = (path) => run.file(`evidence/0001-mine/${path}`);
    assert.deepEqual(
      [saved("n1/dir/wal/n1"), saved("n2/dir/wal/n2"), saved("n2/who.txt")],
      ["sown", "sown", "admin\n"],
    );
    assert.match(saved("n1/root/etc/hosts"), /host-h1/);
    assert.match(saved("failure.json"), /absent: there is no such regular file/);
    assert.match(run.stdout, /n2 is at 10\.99\.0\.2:7020 on admin@h2; enter with: ssh -t /);
    // A node whose output had nowhere to go would die of its next lines.
    const threeTicks =
      "for _ in 1 2 3; do rm alive; timeout 60 sh -c 'until [ -e alive ]; do sleep 0.02; done'; done";
    await hosts.on("h2", `cd /var/tmp/fuzzy-monkey/n2/data && ${threeTicks}`);
    assert.ok(await isCut());
    assert.match((await clean(run.tmp, "--dry-run")).stdout, /would remove the run's hold on admin@h2/);
    assert.match((await clean(run.tmp)).stdout, /removed the run's hold on h1/);
    await allGone(run);
  });

  it("takes a host that is lost for the harness's trouble, and goes on once it is back", async () => {
    const body = `${TURN} await n.isolate(); if (turn === 1) await new Promise((resolve) => setTimeout(resolve, 600_000));`;
    const run = startMonkey(["run", "--sequence", "mine", "--iterations", "2"], {
      cwd: toy({ ...KEYS, talks: true }, testFile(body)),
    });
    await until(async () => run.journal.some(({ action }) => action === "isolate") && isCut(), "the cut");
    await hosts.power("h1", "cycle");
    await endsWith(3, run);
    assert.deepEqual(storyOf(run), ["boot pass", "mine error", "rebuild pass", "mine pass", "shutdown pass"]);
    assert.match(run.output, /lost the connection to h1/);
  });
});
