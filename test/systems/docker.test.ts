import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { removeRun } from "../../src/backends/docker/cleanup/removal.js";
import { connectEngine, RUN_LABEL } from "../../src/backends/docker/engine/engine.js";
import { shippedImages } from "../../src/backends/linux/shipped-images.js";
import { nodeCases } from "../docker/node-cases.js";
import { needsDocker } from "../support/available.js";
import { dockerLeftovers, monkey } from "../support/monkey.js";
import { runOwnTest, toy } from "../support/toy.js";

describe("images in Docker", await needsDocker(), () => {
  const base = shippedImages().find(({ name }) => name === "fuzzy-monkey/demo").tag;
  const built = (steps, keys) =>
    toy(
      { image: { dockerfile: "./Dockerfile" }, ...keys },
      { Dockerfile: `FROM ${base}\n${steps}\n`, word: "ready" },
    );

  it("demo passes a test of each kind of fault", async () => {
    const only =
      "{crash-leader,pause,split-brain,latency,slow-node,memory-pressure,full-disk,clock-jump,resync}";
    assert.equal(
      (await monkey(0, ["run", "demo", "--backend", "docker", "--once", "--only", only, "--seed", "docker"]))
        .summary.passed,
      9,
    );
  });

  it("builds a user's Dockerfile, and runs it as its user with logs from /dev/log", async () => {
    const start = 'touch {dir}/mine && logger -t app "$(cat word) as $(id -un)"; exec sleep 1000';
    const signals = { ready: { pattern: "^ready as nobody", program: "app" } };
    const cwd = built("WORKDIR /app\nCOPY word .\nUSER nobody", { start, signals });
    assert.equal(
      (await monkey(0, ["run", "--once", "--only", "restart", "--only", "crash"], { cwd })).summary.passed,
      2,
    );
  });

  it("calls broken log forwarding a harness error, not a missing line", async () => {
    const body =
      'await log.expect("never", () => n.exec("rm /monkey/log"), { timeout: "1s" }).catch(() => {});';
    const run = await runOwnTest(3, body, { keys: { image: "fuzzy-monkey/demo" } });
    assert.match(run.stdout, /harness error: could not write to \/dev\/log of n1/);
  });

  it("removes a container that is still being created when its run ends, and creates none after", async () => {
    const [engine, runId] = [await connectEngine(), `monkey-ending-${process.pid}`];
    const create = () =>
      engine.createContainer({ Image: base, Cmd: ["true"], Labels: { [RUN_LABEL]: runId } });
    const creating = [create(), create(), create()];
    await removeRun([engine], runId);
    await Promise.all(creating);
    assert.deepEqual(await dockerLeftovers(runId), []);
    await assert.rejects(create(), /the run has ended/);
    engine.hangUp();
  });

  it("shows why a build failed", async () => {
    const run = await monkey(3, ["run"], { cwd: built("RUN echo no compiler && false") });
    assert.match(run.stderr, /could not build[\s\S]*\n +no compiler/);
  });

  it("names an image that is missing", async () => {
    const run = await monkey(3, ["run"], { cwd: toy({ image: "localhost:1/absent" }) });
    assert.match(run.stderr, /the image localhost:1\/absent is not on the engine/);
  });

  nodeCases();
});
