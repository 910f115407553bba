import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { needsDocker } from "../support/available.js";
import { bareDockerfile } from "../support/images.js";
import { monkey } from "../support/monkey.js";
import { IDLE, runOwnTest, testFile, toy } from "../support/toy.js";

const ONE = { nodes: 1, quorum: "none", timeout: { boot: "3s" } };
const FORMED = "until [ -e {dir}/formed ]; do sleep 0.02; done";

test("a setup can form a cluster that has no leader before it, or no ready node", async () => {
  const cases = [
    [
      { start: `echo ready; ${FORMED}; echo leads; ${IDLE}`, signals: { leader: "^leads" } },
      "ready",
      "leader",
    ],
    [{ start: `${FORMED}; echo ready; ${IDLE}` }, "start", "ready"],
  ];
  for (const [keys, waitFor, tooLate] of cases) {
    const run = (status, stage) =>
      runOwnTest(status, "", {
        keys: {
          ...ONE,
          ...keys,
          setup: { run: "touch {dir}/$NAME", env: { NAME: "formed" }, waitFor: stage },
        },
      });
    await run(0, waitFor);
    assert.match((await run(3, tooLate)).stdout, new RegExp(`did not boot: ${tooLate} `));
  }
});

test("only a step that runs at the start is tried again", async () => {
  const second = "[ -e {dir}/tried ] || { touch {dir}/tried; echo too early >&2; exit 1; }";
  await runOwnTest(0, "", { keys: { ...ONE, setup: { run: second, waitFor: "start" } } });
  for (const setup of [second, { run: "echo too early >&2; false", waitFor: "start" }])
    assert.match(
      (await runOwnTest(3, "", { keys: { ...ONE, setup } })).stdout,
      /the setup failed on n1: status 1\n +too early/,
    );
});

test("the variables of a setup stay out of the run's folder", async () => {
  const setup = {
    run: "echo $X_TOKEN; no-such-program",
    env: { X_TOKEN: "hush-token", PLAIN: "hush-plain" },
  };
  const { cwd } = await runOwnTest(3, "", { keys: { ...ONE, setup } });
  assert.equal(spawnSync("grep", ["-rl", "hush", join(cwd, "logs")]).status, 1);
});

test("a role can start after the setup, on each new cluster, and restarts without it", async () => {
  const roles = {
    db: { count: 1, start: `rm -f {here}/done; echo ready; ${IDLE}` },
    app: { count: 1, after: ["db", "setup"], start: `[ -e {here}/done ] && echo ready && ${IDLE}` },
  };
  const keys = { roles, quorum: "none", setup: [{ run: "sleep 0.3" }, { run: "touch {here}/done" }] };
  const restart =
    'const [app] = cluster.role("app"); await app.kill(); await log.expect(signals.ready(app), () => app.start());';
  const run = await runOwnTest(1, `${restart} fail("to get a new cluster");`, {
    keys,
    args: ["--iterations", "3"],
  });
  assert.deepEqual(
    run.summary.distinct.map(({ signature, count }) => [signature.endsWith("new cluster"), count]),
    [[true, 3]],
  );
  assert.ok(run.journal.some(({ phase, verdict }) => phase === "rebuild" && verdict === "pass"));
  await runOwnTest(3, "", { keys: { ...keys, roles: { ...roles, app: { ...roles.app, after: ["db"] } } } });
});

test(
  "a step runs in an image of its own, with its own files, and reaches the nodes by name",
  await needsDocker(),
  async () => {
    const server = `require("net").createServer((s) => s.on("data", (d) => console.log("got " + d))).listen(80, () => console.log("ready"))`;
    const setup = {
      image: { dockerfile: "Dockerfile" },
      volumes: ["word:/etc/word"],
      run: "test ! -e /usr/bin/node && socat -u /etc/word TCP:n2:80",
    };
    const keys = { nodes: 2, quorum: "none", image: "fuzzy-monkey/demo", start: "node {here}/server.cjs" };
    const files = {
      "server.cjs": server,
      word: "formed",
      Dockerfile: await bareDockerfile("fuzzy-monkey/sidecar", ["/usr/bin/socat"]),
      ...testFile(""),
    };
    const play = (status, step) =>
      monkey(status, ["run", "--sequence", "mine", "--iterations", "1"], {
        cwd: toy({ ...keys, setup: step }, files),
      });
    assert.match((await play(0, setup)).file("cluster.log"), /n2 got formed/);
    assert.match(
      (await play(3, { ...setup, run: "echo refused; false" })).stdout,
      /the setup failed beside n1: status 1\n +refused/,
    );
  },
);
