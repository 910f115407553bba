import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { connectEngine, OWNER_LABEL, RUN_LABEL } from "../../src/backends/docker/engine/engine.js";
import { sleep } from "../../src/base/deadline.js";
import { allPids, procFile } from "../../src/base/proc.js";
import { recovers, resetLogConnections, startTwoTests } from "../night/mishap.js";
import { needsOwnEngine } from "../support/available.js";
import { ownEngine } from "../support/engine.js";
import { allGone, dockerLeftovers, monkey, until } from "../support/monkey.js";

describe("the docker backend's own troubles", needsOwnEngine(), () => {
  const engine = ownEngine();
  const start = ({ keys, ...rest } = {}) =>
    startTwoTests({ keys: { image: "fuzzy-monkey/demo", ...keys }, through: engine.through, ...rest });
  const container = async (run, name) =>
    (await connectEngine()).getContainer(`${run.journal[0].run}-${name}`);

  it("a node's container that is removed from outside", async () => {
    const run = await start();
    await (await container(run, "n2")).remove({ force: true });
    await recovers(run, /the container of n2 was stopped or removed from outside/);
  });

  it("a sidecar that is removed from outside", async () => {
    const run = await start();
    await (await container(run, "n2-sidecar")).remove({ force: true });
    await recovers(run, /the sidecar of n2 was stopped or removed from outside/);
  });

  it("a node that exits by itself is still the system's failure", async () => {
    const run = await start({
      body: 'await cluster.all[2].kill(); await log.expect("never", () => n.exec(`echo "kill -9 0" >${n.dir}/orders`));',
    });
    await run.ended;
    assert.deepEqual([run.status, run.summary.failures[0]?.kind], [1, "exit"], run.output);
  });

  it("a broken connection of the engine's log driver, which connects again by itself", async () => {
    const talk = 'await tell(n, "while :; do echo tick; sleep 0.05; done &");';
    const run = await start({
      body: `${talk} await log.expect("never", () => cluster.all[2].kill(), { timeout: "1h" });`,
    });
    resetLogConnections(run, engine.through, "dst");
    await recovers(run, /the log connection of n1 broke/);
  });

  it("a broken connection of a sidecar's forwarder", async () => {
    const run = await start();
    resetLogConnections(run, engine.through, "src");
    await recovers(run, /the log connection of n\d broke/);
  });

  it("an engine that restarts", async () => {
    const run = await start();
    await engine.stop();
    await until(() => run.stdout.includes("to make a new cluster"), "the run to wait for the engine");
    await engine.start();
    await recovers(run, /the Docker engine stopped answering|as the engine shut down/);
  });

  it("an engine that is killed and started again", async () => {
    const run = await start();
    engine.signal("SIGKILL");
    await until(() => run.stdout.includes("to make a new cluster"), "the run to wait for the engine");
    await engine.stop();
    await engine.start();
    await recovers(run, /the Docker engine stopped answering/);
  });

  it("an engine that stops answering", async () => {
    const run = await start();
    engine.signal("SIGSTOP");
    await until(() => run.iterations.length > 0, "a verdict").finally(() => engine.signal("SIGCONT"));
    await recovers(run, /the Docker engine stopped answering/);
  });

  it("an engine that stands still for as long as an audit may take", async () => {
    const wait =
      'await cluster.all[2].kill(); audit({ name: "slow", run: "sleep 4", expect: "all", timeout: "3s" });';
    const run = await start({ body: wait });
    engine.signal("SIGSTOP");
    await sleep(6000).finally(() => engine.signal("SIGCONT"));
    await run.ended;
    assert.match(
      run.iterations[0].errors[0]?.message ?? "",
      /the backend did not answer for .*, so this time-out proves nothing/,
      run.output,
    );
  });

  it("an engine that stays away ends the run, and its leftovers go once it is back", async () => {
    const run = await start({ keys: { timeout: { default: "20s", backend: "2s" } } });
    await engine.stop();
    await run.ended.finally(() => engine.start());
    assert.deepEqual([run.status, run.summary.failed], [3, 0], run.output);
    assert.match(run.stderr, /no new cluster could be made in 2s[\s\S]*could not clean up/);
    await allGone(run);
  });

  it("clean removes a dead run's containers, and leaves a live run's and a stranger's", async () => {
    const docker = await connectEngine();
    const [dead, live] = await Promise.all([start(), start()]);
    const idOf = (run) => run.journal[0].run;
    const supervisor = allPids().find((pid) =>
      procFile(pid, "cmdline").includes(`supervisor.js\0${idOf(dead)}`),
    );
    process.kill(supervisor, "SIGKILL");
    dead.child.kill("SIGKILL");
    await dead.ended;
    const elsewhere = { [RUN_LABEL]: "monkey-elsewhere", [OWNER_LABEL]: "1-1-another-machine" };
    await docker.createVolume({ Name: "theirs", Labels: elsewhere });
    await docker.createVolume({ Name: `${idOf(dead)}-lookalike` });
    const standing = (await dockerLeftovers(idOf(live))).sort();
    assert.notDeepEqual(await dockerLeftovers(idOf(dead)), []);
    const { stdout } = await monkey(0, ["clean"]);
    assert.match(stdout, new RegExp(`${idOf(dead)}: removed`));
    assert.deepEqual(await dockerLeftovers(idOf(dead)), []);
    assert.deepEqual((await dockerLeftovers(idOf(live))).sort(), standing);
    for (const name of ["theirs", `${idOf(dead)}-lookalike`]) await docker.getVolume(name).inspect();
    live.child.kill("SIGINT");
    await live.ended;
    assert.equal(live.summary.errors, 0, live.output);
  });
});
