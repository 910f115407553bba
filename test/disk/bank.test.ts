import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { needsDisks } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { IDLE, runTests, testFile, toy } from "../support/toy.js";
import { runStore, store } from "./kit.js";

const symptomOf = ({ summary }) => summary.failures[0].anomaly ?? summary.failures[0].kind;

describe("the bank's tests of a disk", await needsDisks(), () => {
  it("pass a sound store, in both models", async () => {
    const sequence = "crash,crash-at-sync,torn-write,disk-errors,stall-disk,crash-all";
    for (const fileSystem of ["ext4", "posix"]) {
      const run = await monkey(0, ["run", "--sequence", sequence, "--iterations", "6"], {
        cwd: store("none", { fileSystem }),
      });
      assert.equal(run.summary.passed, 6);
      assert.doesNotMatch(run.stdout, /not checked: durability/);
    }
  });

  it("crash says which writes to which file a store lost that never syncs", async () => {
    const run = await runStore(1, "crash", "never-syncs");
    assert.equal(symptomOf(run), "lost-write");
    assert.match(
      run.stdout,
      /when its power was cut, n1 lost what it had not synced:\n +log: \d+ writes? of /,
    );
    assert.match(run.file("cluster.log"), /n1 lost log: \d+ write/);
  });

  it("a failure can be known by the file that a power loss took", async () => {
    const known = ["other", "log"].map((file) => ({ pattern: ".", logged: `^lost ${file}$`, reason: file }));
    const args = ["run", "--sequence", "restart,crash,crash", "--iterations", "3", "--seed", "1"];
    const { iterations } = await monkey(0, args, { cwd: store("never-syncs", { known }) });
    assert.deepEqual([...new Set(iterations.flatMap((one) => one.known ?? []))], ["log"]);
  });

  for (const [name, mistake, symptom] of [
    ["crash-at-sync", "syncs-late", "lost-write"],
    ["torn-write", "trusts-tail", "exit"],
    ["disk-errors", "ignores-errors", "lost-write"],
    ["stall-disk", "gives-up", "unavailable"],
  ])
    it(`${name} catches the mistake ${mistake}`, async () => {
      assert.equal(symptomOf(await runStore(1, name, mistake)), symptom);
    });

  it("only the POSIX model faults a store that does not sync its directory", async () => {
    await runStore(0, "crash", "unsynced-name");
    assert.equal(
      symptomOf(await runStore(1, "crash", "unsynced-name", { fileSystem: "posix" })),
      "lost-write",
    );
  });

  it("in an ordinary folder nothing is lost, and the run says that durability was not checked", async () => {
    const run = await runStore(0, "crash", "never-syncs", { fileSystem: "ordinary" });
    assert.match(run.stdout, /not checked: durability .*take out fileSystem: ordinary/);
  });

  it("are no pass for a node that never uses its disk", async () => {
    const run = await runTests(3, "crash-at-sync,stall-disk,disk-errors");
    assert.deepEqual(
      run.iterations.map(({ reason }) => /did not reach the point|(synced|wrote) no file/.test(reason)),
      [true, true, true],
    );
  });

  it("what init and files have put into a folder outlasts a crash", async () => {
    const keys = {
      ...{ init: "echo made >{dir}/made", files: [{ template: "given.conf", once: true }] },
      start: `grep -q made {dir}/made && grep -q given {dir}/given.conf && echo ready; ${IDLE}`,
    };
    await runTests(0, "crash-all", { ...keys, files: ["given.conf"] }, { "given.conf": "given" });
  });

  it("can cut the power at the first sync after a log line", async () => {
    const start = `echo ready; [ -e b ] && ${IDLE}; until [ -e go ]; do sleep 0.01; done; echo saving; while :; do echo 1 >>b; sync b; done`;
    const body = `await log.trigger("saving", () => n.exec("touch go"), () => n.crashAt({ when: "after", operation: "sync" })); await n.start();`;
    const run = await monkey(0, ["run", "--sequence", "mine", "--iterations", "1"], {
      cwd: toy({ nodes: 1, start }, testFile(body)),
    });
    assert.equal(run.journal.find(({ action }) => action === "crash").detail, "after the sync of b");
  });

  it("flip-bit makes the damaged node lead, so that damage shows which only a leader serves", async () => {
    const serving = (what) => ({
      ...{ nodes: 2, quorum: 1, rejoin: "true", signals: { leader: "^leading" }, timeout: { audit: "1s" } },
      start: `[ -e copy ] || echo data >copy; echo ready; exec flock -F {here}/lock sh -c '${what} >{here}/served; echo leading; ${IDLE}'`,
      audits: [{ name: "served", run: "grep -qx data {here}/served", expect: "all" }],
    });
    const run = await runTests(1, "flip-bit", serving("cat copy"));
    assert.match(run.summary.failures[0].message, /"served" does not hold/);
    await runTests(0, "flip-bit", serving("echo data"));
  });

  it("flip-bit aims at written data, never at a hole, padding or a log file", async () => {
    const start = `truncate -s 1G hole; head -c 1M /dev/zero >padded; printf data | dd of=padded bs=1 seek=5000 conv=notrunc 2>/dev/null; seq 9999 >>a.log; echo ready; ${IDLE}`;
    const run = await runTests(0, "flip-bit,flip-bit,flip-bit", {
      rejoin: "true",
      start,
      logFiles: ["a.log"],
    });
    const aims = run.journal.flatMap(({ action, detail }) => (action === "corrupt" ? detail : []));
    assert.deepEqual(
      aims.map((aim) => /^padded \{"flipBit":400[0-3]\d\}$/.test(aim)),
      [true, true, true],
      `${aims}`,
    );
  });
});
