import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { describe, it } from "node:test";
import { allGone, startMonkey } from "../support/monkey.js";
import { PLACES } from "../support/places.js";
import { testFile, toy } from "../support/toy.js";

const HOLD =
  'await n.pause(); await cluster.all[1].crash(); await cluster.all[1].start(); await delay("d", "1h", "1h");';

for (const { title, keys, env, options } of PLACES) {
  const start = (body, ...args) =>
    startMonkey(["run", "--once", "--only", "mine", ...args], { cwd: toy(keys, testFile(body)), env });

  describe(`how a run ends on ${title}`, options, () => {
    for (const [signal, status, moment] of [
      ["SIGINT", 130, "crash"],
      ["SIGTERM", 143, "start"],
    ]) {
      it(`${signal} during a ${moment} removes everything and writes the summary`, async () => {
        const run = start(HOLD);
        await run.reaches(moment);
        assert.notDeepEqual(await run.leftovers(), []);
        run.child.kill(signal);
        await run.ended;
        assert.deepEqual(
          [run.status, run.summary.verdict, run.stderr],
          [status, "interrupted", ""],
          run.output,
        );
        assert.deepEqual(await run.leftovers(), []);
      });
    }

    it("--keep leaves the cluster standing, and says how to remove it", async () => {
      const run = start("", "--keep");
      await run.ended;
      const left = await run.leftovers();
      execSync(/remove the cluster with: (.*)/.exec(run.stdout)[1], { stdio: "pipe" });
      assert.equal(run.status, 0, run.output);
      assert.ok(left.length >= 3, left.join());
      await allGone(run);
    });
  });
}
