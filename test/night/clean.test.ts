import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { identify, livenessOf } from "../../src/base/process-identity.js";
import { allGone, hubOf, startMonkey } from "../support/monkey.js";
import { PLACES } from "../support/places.js";
import { scratch } from "../support/scratch.js";
import { startTwoTests } from "./mishap.js";

/** With no engine in reach, so that the clusters of other test files are not found. */
async function clean(tmp, ...args) {
  const run = startMonkey(["clean", ...args], { tmp, env: { DOCKER_HOST: `unix://${scratch()}/none` } });
  await run.ended;
  assert.equal(run.status, 0, run.output);
  return run.stdout;
}

for (const { title, env, options } of PLACES.slice(0, 2)) {
  test(`clean leaves a live run on ${title} alone, and removes it once it is dead`, options, async () => {
    const run = await startTwoTests({ env });
    assert.match(await clean(run.tmp), /left alone, as its run is still going/);
    process.kill(-hubOf(run), "SIGSTOP");
    run.child.kill("SIGKILL");
    await once(run.child, "exit");
    assert.match(await clean(run.tmp, "--dry-run"), /would remove the local cluster/);
    assert.ok((await run.leftovers()).some((left) => left.includes("orders")));
    assert.match(await clean(run.tmp), /removed the local cluster/);
    await allGone(run);
    assert.match(await clean(run.tmp), /nothing is left over/);
  });
}

test("clean touches no folder that is not ours, and no process that has taken over an id", async () => {
  const [tmp, stranger] = [scratch(), spawn("cat", { detached: true })];
  const earlier = identify(stranger.pid).replace(/-\w+/, "-1");
  const home = (name, ...files) => {
    mkdirSync(join(tmp, name));
    for (const file of files) writeFileSync(join(tmp, name, file), "");
  };
  home("fuzzy-monkey-00000000-1", `.owner-${earlier}`, `.group-${earlier}`);
  home("fuzzy-monkey-00000000-2", "notes");
  home("fuzzy-monkey-00000000-3", ".owner-1-1-another-machine");
  home("precious", `.owner-${earlier}`);
  symlinkSync("precious", join(tmp, "fuzzy-monkey-00000000-4"));
  await clean(tmp);
  assert.deepEqual(
    readdirSync(tmp).map((name) => name.slice(-1)),
    ["2", "3", "4", "s"],
  );
  assert.ok(existsSync(join(tmp, "precious", `.owner-${earlier}`)));
  const identity = identify(stranger.pid);
  assert.equal(livenessOf(identity), "alive");
  stranger.stdin.end();
  await once(stranger, "exit");
  assert.equal(livenessOf(identity), "dead");
});
