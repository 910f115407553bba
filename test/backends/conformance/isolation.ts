import assert from "node:assert/strict";
import { once } from "node:events";
import { it } from "node:test";
import { race, sleep, TIMED_OUT } from "../../../src/base/deadline.js";
import { until } from "../../support/monkey.js";
import { IDLE, LIMIT_MS, SILENCE_MS } from "./kit.js";

/** What takes namespaces or containers: partitions, silence, a disk and a `/run` of its own. */
export function isolation(kit) {
  const { says, start, probe, serve, output, add, reach } = kit;

  it("cuts TCP and UDP silently, through a restart, and never the log", async () => {
    await Promise.all([kit.n1, kit.n2, kit.n3].map(serve));
    const cut = await kit.network().partition([kit.n1]);
    for (const restart of [async () => {}, () => kit.n1.crash().then(() => serve(kit.n1))]) {
      await restart();
      const reached = await Promise.all([
        reach(kit.n1, kit.n2, SILENCE_MS),
        reach(kit.n3, kit.n1, SILENCE_MS),
        reach(kit.n2, kit.n3, LIMIT_MS),
      ]);
      assert.deepEqual(reached, ["", "", "tcp udp"]);
    }
    await assert.rejects(kit.n1.dial(kit.n1.machine.ports[0], SILENCE_MS, "n2"), /timed ?out/i);
    (await kit.n1.dial(kit.n1.machine.ports[0], LIMIT_MS)).destroy();
    await kit.n1.exec(probe(kit.n1, "forward", ...kit.cluster.syslogAddress.split(":")), LIMIT_MS);
    await says(kit.n1, "by tcp");
    await cut.undo();
    assert.deepEqual(await Promise.all([reach(kit.n1, kit.n2, LIMIT_MS), reach(kit.n3, kit.n1, LIMIT_MS)]), [
      "tcp udp",
      "tcp udp",
    ]);
  });

  it("signals what has left the command's group only once that has stopped", async () => {
    const file = `${kit.n1.machine.dir}/stopped`;
    const child = `setsid sh -c 'trap "test -e ${file} && echo later || echo early; exit" TERM; echo go; sleep 1000 & wait' &`;
    await start(
      kit.n1,
      `${child} exec sh -c 'trap "sleep 0.3; touch ${file}; exit 0" TERM; echo on; sleep 1000 & wait'`,
    );
    await Promise.all([says(kit.n1, "go"), says(kit.n1, "on")]);
    await kit.n1.stop(LIMIT_MS);
    assert.deepEqual([kit.said(kit.n1).at(-1), kit.exits], ["later", []]);
  });

  it("kills a daemon that has left its process group", async () => {
    const file = `'${kit.n1.machine.dir}/alive'`;
    await start(kit.n1, `setsid sh -c "while :; do touch ${file}; echo on; sleep 0.02; done" & ${IDLE}`);
    await says(kit.n1, "on");
    await kit.n1.crash();
    await start(kit.n1, IDLE);
    assert.equal(await output(kit.n1, `rm ${file}; sleep 0.2; test -e ${file} || echo dead`), "dead");
  });
  it("is silent to peers after a crash, where a stop or a kill closes their connections", async () => {
    for (const [end, waitMs] of [
      [() => kit.n1.crash(), SILENCE_MS],
      [() => kit.n1.stop(LIMIT_MS), LIMIT_MS],
      [() => kit.n1.kill(), LIMIT_MS],
    ]) {
      await serve(kit.n1);
      const socket = await kit.n1.dial(kit.n1.machine.ports[0], LIMIT_MS, "n2");
      await once(socket, "data");
      const closed = new Promise((resolve) => socket.on("end", resolve).on("error", resolve).resume());
      await end();
      assert.equal((await race(closed, waitMs)) === TIMED_OUT, waitMs === SILENCE_MS);
      socket.destroy();
    }
  });

  const reachAll = (...pairs) =>
    Promise.all(pairs.map(([from, to, isOpen]) => reach(from, to, isOpen ? LIMIT_MS : SILENCE_MS)));

  it("splits into halves, makes a bridge, and keeps one cut when another over the same link ends", async () => {
    const n4 = await add(4);
    await Promise.all([kit.n1, kit.n2, kit.n3, n4].map(serve));
    const halves = await kit.network().partition([kit.n1, kit.n2]);
    assert.deepEqual(
      await reachAll([kit.n1, kit.n2, true], [kit.n3, n4, true], [kit.n1, kit.n3], [n4, kit.n2]),
      ["tcp udp", "tcp udp", "", ""],
    );
    const ring = await kit.network().sever([
      [kit.n1, kit.n3],
      [kit.n2, n4],
    ]);
    await halves.undo();
    assert.deepEqual(
      await reachAll([kit.n1, n4, true], [kit.n2, kit.n3, true], [kit.n3, kit.n1], [kit.n2, n4]),
      ["tcp udp", "tcp udp", "", ""],
    );
    await kit.cluster.remove(n4);
    assert.deepEqual(await reachAll([kit.n1, kit.n2, true], [kit.n3, kit.n2, true], [kit.n1, kit.n3]), [
      "tcp udp",
      "tcp udp",
      "",
    ]);
    await ring.undo();
    assert.deepEqual(await reachAll([kit.n1, kit.n3, true]), ["tcp udp"]);
  });

  it("flaps a node's links, and leaves them up", async () => {
    await Promise.all([kit.n1, kit.n2].map(serve));
    const flapping = await kit.network().flap([kit.n1]);
    const echoes = () =>
      output(kit.n2, probe(kit.n2, "pulse", kit.n1.machine.ip, kit.n1.machine.ports[0], 2000));
    await until(async () => /\+-+\++-+\+/.test(await echoes()), "two outages");
    await flapping.undo();
    await sleep(SILENCE_MS);
    assert.match(await echoes(), /^\++$/);
  });

  it("resets a node's connections with its peers, and no others", async () => {
    await Promise.all([kit.n1, kit.n3].map(serve));
    const [doomed, spared] = await Promise.all(
      [kit.n1, kit.n3].map((node) => node.dial(node.machine.ports[0], LIMIT_MS, "n2")),
    );
    await Promise.all([doomed, spared].map((socket) => once(socket, "data")));
    const ends = [doomed, spared].map(
      (socket) => new Promise((resolve) => socket.on("end", resolve).on("error", resolve).resume()),
    );
    assert.equal(await kit.on(kit.n1).resetConnections(), 1);
    assert.notEqual(await race(ends[0], LIMIT_MS), TIMED_OUT);
    assert.equal(await race(ends[1], SILENCE_MS), TIMED_OUT);
    await says(kit.n1, "ECONNABORTED");
    for (const socket of [doomed, spared]) socket.destroy();
  });

  it(`${kit.keepsRun ? "spares the host's own" : "wipes"} /run in a crash`, async () => {
    await start(kit.n1, IDLE);
    assert.equal(await output(kit.n1, "touch /run/monkey.pid && ls /run/monkey.pid"), "/run/monkey.pid");
    await (await kit.n1.crash()).undo();
    assert.equal(await output(kit.n1, "ls /run/monkey.pid"), kit.keepsRun ? "/run/monkey.pid" : "");
  });

  it("fills a node's own disk, through a restart, and never a shared one", async () => {
    const write = async () =>
      (await kit.n3.exec(`head -c 100000 /dev/zero | cat >'${kit.n3.machine.dir}/new'`, LIMIT_MS)).stderr;
    await start(kit.n3, IDLE);
    const full = await kit.on(kit.n3).fillDisk();
    assert.match(await write(), /No space left/);
    await (await kit.n3.crash()).undo();
    assert.match(await write(), /No space left/);
    await full.undo();
    assert.equal(await write(), "");
    assert.throws(() => kit.on(kit.n1).fillDisk(), /no disk size/);
  });
}
