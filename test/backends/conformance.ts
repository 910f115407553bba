// What every backend must do. Each effect is observed from inside a node, on real processes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, afterEach, before, describe, it } from "node:test";
import { createBackend } from "../../src/cluster/backends.js";
import { Cluster } from "../../src/cluster/cluster.js";
import { race, sleep, TIMED_OUT } from "../../src/deadline.js";
import { packageFile } from "../../src/package-files.js";
import { until } from "../support/monkey.js";

const LIMIT_MS = 30_000;
/** How long something must not happen. Too short a time can miss a fault, but never invent one. */
const SILENCE_MS = 400;
const IDLE = "exec sleep 1000";

export function conformance(
  title,
  { backend, image, node: nodeProgram, partitions, options, outsideFiles = [] },
  more = () => {},
) {
  describe(title, options, () => {
    const commands = new Map();
    const kit = { lines: [], exits: [], notes: [] };
    const add = (index) => {
      const launch = (node) => ({ command: commands.get(node.name), env: { GREETING: "a 'b' $c" } });
      const logFiles = ({ dir }) => (index === 1 ? [`${dir}/app.log`, ...outsideFiles] : []);
      const here = packageFile("test/fixtures");
      return kit.cluster.add({
        name: `n${index}`,
        index,
        role: "node",
        portCount: 2,
        here,
        image,
        launch,
        logFiles,
      });
    };
    const said = (node) => kit.lines.filter((line) => line.node === node.name).map(({ message }) => message);
    const says = (node, text) => until(() => said(node).includes(text), `${node.name} to say ${text}`);
    const start = (node, command) => {
      commands.set(node.name, command);
      return node.start();
    };
    const probe = ({ machine }, ...args) => `${nodeProgram} '${machine.here}/probe.mjs' ${args.join(" ")}`;
    const serve = async (node) => {
      const { machine } = node;
      await start(node, probe(node, "serve", machine.ip, machine.ports[0]));
      await until(
        () =>
          kit.lines.some(
            (line) => line.node === node.name && line.life === node.life && line.message === "serving",
          ),
        "it",
      );
    };
    const output = async (node, command) => (await node.exec(command, LIMIT_MS)).stdout.trim();
    Object.assign(kit, { said, says, start, probe, output });
    let n1;
    let n2;
    let n3;

    before(async () => {
      kit.cluster = new Cluster(await createBackend(backend));
      kit.cluster.store.subscribe((record) => kit.lines.push(record));
      kit.cluster
        .on("misbehaved", (_, message) => kit.exits.push(message))
        .on("note", (note) => kit.notes.push(note));
      await kit.cluster.open(new AbortController().signal);
      [n1, n2, n3] = await Promise.all([1, 2, 3].map(add));
      kit.n1 = n1;
    });
    afterEach(async () => {
      await kit.cluster.reset();
      for (const list of [kit.lines, kit.exits, kit.notes]) list.length = 0;
    });
    after(() => kit.cluster.close());

    it("logs both outputs under the right node and life, with nothing of its own", async () => {
      await start(n1, `echo "$GREETING"; echo '<2>two' >/dev/stderr; ${IDLE}`);
      await until(() => kit.lines.length === 2, "both lines");
      await kit.cluster.flush();
      const seen = kit.lines.map(({ node, life, stream, severity, message }) => [
        stream,
        node,
        life,
        severity,
        message,
      ]);
      assert.deepEqual(seen.sort(), [
        ["stderr", "n1", n1.life, 6, "<2>two"],
        ["stdout", "n1", n1.life, 6, "a 'b' $c"],
      ]);
    });

    it("has read all that was written once a flush returns", async () => {
      const { dir } = n1.machine;
      await start(n1, `seq 20000; seq 20000 >&2; touch '${dir}/done'; ${IDLE}`);
      await n1.exec(`until test -e '${dir}/done'; do sleep 0.01; done`, LIMIT_MS);
      await kit.cluster.flush();
      const expected = Array.from({ length: 20_000 }, (_, at) => `${at + 1}`);
      for (const name of ["stdout", "stderr"]) {
        assert.deepEqual(
          kit.lines.filter(({ stream }) => stream === name).map(({ message }) => message),
          expected,
        );
      }
    });

    it("keeps a line whole that is written in two pieces around a flush", async () => {
      const { dir } = n1.machine;
      await start(
        n1,
        `printf ERR; touch '${dir}/a'; until test -e '${dir}/b'; do sleep 0.01; done; echo OR: x; ${IDLE}`,
      );
      await n1.exec(`until test -e '${dir}/a'; do sleep 0.01; done`, LIMIT_MS);
      await kit.cluster.flush();
      await n1.exec(`touch '${dir}/b'`, LIMIT_MS);
      await says(n1, "ERROR: x");
      assert.deepEqual(said(n1), ["ERROR: x"]);
    });

    it("keeps long lines, odd bytes, a look-alike of a marker and an unfinished last line", async () => {
      const fake = "fuzzy-monkey-marker-0123456789abcdef-0000000001";
      const long = `${nodeProgram} -e 'console.log("a" + "\\u00e9".repeat(30000))'`;
      await start(n1, `${long}; printf 'a\\0<1>b\\n${fake}\\nlast'`);
      await until(() => kit.exits.length > 0, "the exit");
      assert.deepEqual(said(n1), [`a${"é".repeat(30_000)}`, "a\0<1>b", fake, "last"]);
    });

    it("cuts a line over the limit, and keeps the next intact", async () => {
      await start(n1, `${nodeProgram} -e 'console.log("x".repeat(3e6))'; echo next`);
      await until(() => kit.exits.length > 0, "the exit");
      assert.deepEqual(
        kit.lines.map(({ message, cut }) => [message.length, cut]),
        [
          [2 ** 20, true],
          [4, false],
        ],
      );
    });

    it("follows a log file through rotation and truncation, and to its end after a crash", async () => {
      await start(n1, IDLE);
      const expected = [];
      for (const [command, ...lines] of [
        ["echo first >app.log", "first"],
        ["printf hal >>app.log"],
        ["echo f >>app.log", "half"],
        ["exec 3>>app.log; mv app.log old.log; echo late >&3; echo new >app.log", "late", "new"],
        ["echo later still >>old.log", "later still"],
        [": >app.log; echo truncated and longer >>app.log", "truncated and longer"],
        ["echo short >app.log", "short"],
        ["rm app.log; seq 3 >app.log", "1", "2", "3"],
      ]) {
        await n1.exec(`cd '${n1.machine.dir}'; ${command}`, LIMIT_MS);
        await kit.cluster.flush();
        expected.push(...lines);
        assert.deepEqual(said(n1), expected, command);
      }
      await n1.exec(`cd '${n1.machine.dir}'; seq 50000 >>app.log; printf 'last words' >>app.log`, LIMIT_MS);
      await n1.crash();
      const { stream, app, life, message } = kit.lines.at(-1);
      assert.deepEqual(
        [stream, app, life, message, kit.lines.length],
        ["file", "app.log", n1.life, "last words", expected.length + 50_001],
      );
    });

    it("reads a log file that each life writes anew, in the very same words", async () => {
      for (const count of [1, 2, 3]) {
        await start(n1, `echo banner >'${n1.machine.dir}/app.log'; ${IDLE}`);
        await until(() => said(n1).length === count, "the banner");
        await n1.crash();
      }
      assert.deepEqual(said(n1), ["banner", "banner", "banner"]);
    });

    it("reports an unasked exit with its status, after the node's last words", async () => {
      await start(n1, "echo bye; exit 7");
      await until(() => kit.exits.length > 0, "the exit");
      assert.deepEqual(
        [kit.exits, said(n1), n1.state],
        [["n1 exited unasked, with status 7"], ["bye"], "down"],
      );
    });

    it("lets a server behind a shell finish its graceful stop", async () => {
      await start(n1, `cd / && ${probe(n1, "linger")}; echo not reached`);
      await says(n1, "serving");
      await n1.stop(LIMIT_MS);
      assert.deepEqual([said(n1), kit.exits], [["serving", "finished"], []]);
    });

    it("waits for a server whose wrapper script died of the signal", async () => {
      await start(n1, `exec sh -c "${probe(n1, "linger")}; echo not reached"`);
      await says(n1, "serving");
      await n1.stop(LIMIT_MS);
      assert.deepEqual(
        [said(n1).filter((line) => line !== "Terminated"), kit.exits],
        [["serving", "finished"], []],
      );
    });

    it("reports a stop that overruns or dumps core", async () => {
      await start(n1, `trap '' TERM; echo go; ${IDLE}`);
      await start(n2, "ulimit -c 0; trap 'kill -SEGV $$' TERM; echo go; while :; do sleep 0.05; done");
      await Promise.all([says(n1, "go"), says(n2, "go")]);
      await n1.stop(200);
      await n2.stop(LIMIT_MS);
      assert.deepEqual(kit.exits, [
        "n1 did not stop within 200ms",
        "n2 crashed while stopping, with status 139 (SIGSEGV)",
      ]);
    });

    it("runs commands side by side, with their status, outputs and the node's environment", async () => {
      await start(n1, IDLE);
      const results = await Promise.all(
        [0, 1, 2].map((status) =>
          n1.exec(`printf %s "$GREETING"; echo e >&2; cat; exit ${status}`, LIMIT_MS),
        ),
      );
      assert.deepEqual(
        results,
        [0, 1, 2].map((status) => ({ status, stdout: "a 'b' $c", stderr: "e\n" })),
      );
      assert.equal((await n1.exec("if then '", LIMIT_MS)).status, 2);
    });

    it("ends a command that overruns or floods, and goes on", async () => {
      const file = `'${n1.machine.dir}/count'`;
      await start(n1, IDLE);
      assert.equal((await n1.exec(`while :; do echo >>${file}; sleep 0.01; done`, 300)).status, "timeout");
      assert.equal(await output(n1, `rm -f ${file}; sleep 0.2; test -e ${file} || echo ended`), "ended");
      assert.equal((await n1.exec("yes", LIMIT_MS)).status, "too much output");
      assert.equal(await output(n1, "echo next"), "next");
    });

    it("keeps a node's folder through a crash, and empties it on a reset", async () => {
      const file = `'${n1.machine.dir}/kept'`;
      await start(n1, IDLE);
      await n1.exec(`echo yes >${file}`, LIMIT_MS);
      await (await n1.crash()).undo();
      assert.equal(await output(n1, `cat ${file}`), "yes");
      await kit.cluster.reset();
      await n1.start();
      assert.deepEqual([await output(n1, `cat ${file}`), kit.exits], ["", []]);
    });

    it("freezes every process of a paused node, and lets them go on", async () => {
      const ticker = probe(n1, "tick");
      await start(n1, `${ticker} & ${ticker}`);
      await until(() => new Set(said(n1).map((line) => line.split(" ")[0])).size === 2, "both processes");
      const pause = await n1.pause();
      await assert.rejects(n1.exec("true", LIMIT_MS), /it is paused/);
      await sleep(SILENCE_MS);
      await pause.undo();
      const frozen = () => said(n1).filter((line) => Number(line.split(" ")[1]) >= SILENCE_MS - 10);
      await until(
        () => new Set(frozen().map((line) => line.split(" ")[0])).size === 2,
        "both to notice the gap",
      );
    });

    it("can pause and resume a node just as commands are starting in it", async () => {
      await start(n1, IDLE);
      for (let delayMs = 0; delayMs < 160; delayMs += 20) {
        // More at once than the shells that are kept open.
        const commands = Promise.allSettled(Array.from({ length: 6 }, () => n1.exec("true", LIMIT_MS)));
        await sleep(delayMs);
        await (await n1.pause()).undo();
        await commands;
      }
      assert.equal(await output(n1, "echo alive"), "alive");
    });

    it("takes it calmly when a paused node is killed and then resumed", async () => {
      await start(n1, IDLE);
      const pause = await n1.pause();
      await n1.crash();
      await pause.undo();
      assert.deepEqual([n1.state, kit.cluster.faults.active.map(({ kind }) => kind)], ["down", ["crash"]]);
    });

    it("dials a node's port, from outside and from another node", async () => {
      await serve(n1);
      for (const from of [undefined, "n2"]) {
        const socket = await n1.dial(n1.machine.ports[0], LIMIT_MS, from);
        let received = "";
        socket.on("data", (chunk) => {
          received += chunk;
        });
        socket.write("ping");
        await until(() => received === "banner ping", "the echo");
        socket.on("error", () => {}).destroy();
        await assert.rejects(n1.dial(n1.machine.ports[1], LIMIT_MS, from), /refused/i);
      }
    });

    it("reads a node's own TCP forwarding, and warns of UDP", async () => {
      await start(n2, `${probe(n2, "forward", ...kit.cluster.syslogAddress.split(":"))}; ${IDLE}`);
      await says(n2, "by tcp");
      await until(
        () => kit.notes.some((note) => /^n2 forwards syslog over UDP.* write @@/.test(note)),
        "the warning",
      );
      assert.deepEqual(
        kit.lines.map(({ app, severity, message }) => [app, severity, message]),
        [["app", 4, "by tcp"]],
      );
    });

    it("adds and removes a member while the others run", async () => {
      await serve(n1);
      const n4 = await add(4);
      await start(n4, IDLE);
      assert.equal(
        await output(n4, probe(n4, "reach", n1.machine.ip, n1.machine.ports[0], LIMIT_MS)),
        "tcp udp",
      );
      await kit.cluster.remove(n4);
      assert.deepEqual(kit.cluster.nodes, [n1, n2, n3]);
    });

    more(kit);
    if (!partitions) {
      it("says that it cannot partition", async () => {
        assert.match(kit.cluster.backend.lacks.partition, /loopback/);
        await assert.rejects(n1.isolate(), /cannot isolate n1/);
      });
      return;
    }

    const reach = (from, to, waitMs) =>
      output(from, probe(from, "reach", to.machine.ip, to.machine.ports[0], waitMs));

    it("cuts TCP and UDP silently, through a restart, and never the log", async () => {
      await Promise.all([n1, n2, n3].map(serve));
      const partition = await n1.isolate();
      for (const restart of [async () => {}, () => n1.crash().then(() => serve(n1))]) {
        await restart();
        const reached = await Promise.all([
          reach(n1, n2, SILENCE_MS),
          reach(n3, n1, SILENCE_MS),
          reach(n2, n3, LIMIT_MS),
        ]);
        assert.deepEqual(reached, ["", "", "tcp udp"]);
      }
      await assert.rejects(n1.dial(n1.machine.ports[0], SILENCE_MS, "n2"), /timed ?out/i);
      (await n1.dial(n1.machine.ports[0], LIMIT_MS)).destroy();
      await n1.exec(probe(n1, "forward", ...kit.cluster.syslogAddress.split(":")), LIMIT_MS);
      await says(n1, "by tcp");
      await partition.undo();
      assert.deepEqual(await Promise.all([reach(n1, n2, LIMIT_MS), reach(n3, n1, LIMIT_MS)]), [
        "tcp udp",
        "tcp udp",
      ]);
    });

    it("is silent to peers after a crash, where a stop closes their connections", async () => {
      for (const [end, waitMs] of [
        [() => n1.crash(), SILENCE_MS],
        [() => n1.stop(LIMIT_MS), LIMIT_MS],
      ]) {
        await serve(n1);
        const socket = await n1.dial(n1.machine.ports[0], LIMIT_MS, "n2");
        await once(socket, "data");
        const closed = new Promise((resolve) => socket.on("end", resolve).on("error", resolve).resume());
        await end();
        assert.equal((await race(closed, waitMs)) === TIMED_OUT, waitMs === SILENCE_MS);
        socket.destroy();
      }
    });

    it("kills a daemon that has left its process group", async () => {
      const file = `'${n1.machine.dir}/alive'`;
      await start(n1, `setsid sh -c "while :; do touch ${file}; echo on; sleep 0.02; done" & ${IDLE}`);
      await says(n1, "on");
      await n1.crash();
      await start(n1, IDLE);
      assert.equal(await output(n1, `rm ${file}; sleep 0.2; test -e ${file} || echo dead`), "dead");
    });
  });
}
