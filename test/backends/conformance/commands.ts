import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../../support/monkey.js";
import { IDLE, LIMIT_MS } from "./kit.js";

/** Commands run in a node, and its ports can be reached. */
export function commands(kit) {
  const { start, probe, serve, output, add } = kit;

  it("runs commands side by side, with their status, outputs and the node's environment", async () => {
    await start(kit.n1, IDLE);
    const results = await Promise.all(
      [0, 1, 2].map((status) =>
        kit.n1.exec(`printf %s "$GREETING"; echo e >&2; cat; exit ${status}`, LIMIT_MS),
      ),
    );
    assert.deepEqual(
      results,
      [0, 1, 2].map((status) => ({ status, stdout: "a 'b' $c", stderr: "e\n" })),
    );
    assert.equal((await kit.n1.exec("if then '", LIMIT_MS)).status, 2);
  });

  it("lets a command open its outputs by name", async () => {
    await start(kit.n1, IDLE);
    const result = await kit.n1.exec("echo o >/dev/stdout && echo e >/dev/stderr", LIMIT_MS);
    assert.deepEqual(result, { status: 0, stdout: "o\n", stderr: "e\n" });
  });

  it("ends a command that overruns or floods, and goes on", async () => {
    const file = `'${kit.n1.machine.dir}/count'`;
    await start(kit.n1, IDLE);
    assert.equal((await kit.n1.exec(`while :; do echo >>${file}; sleep 0.01; done`, 300)).status, "timeout");
    assert.equal(await output(kit.n1, `rm -f ${file}; sleep 0.2; test -e ${file} || echo ended`), "ended");
    assert.equal((await kit.n1.exec("yes", LIMIT_MS)).status, "too much output");
    assert.equal(await output(kit.n1, "echo next"), "next");
  });

  it("dials a node's port, from outside and from another node", async () => {
    await serve(kit.n1);
    for (const from of [undefined, "n2"]) {
      const socket = await kit.n1.dial(kit.n1.machine.ports[0], LIMIT_MS, from);
      let received = "";
      socket.on("data", (chunk) => {
        received += chunk;
      });
      socket.write("ping");
      await until(() => received === "banner ping", "the echo");
      socket.on("error", () => {}).destroy();
      await assert.rejects(kit.n1.dial(kit.n1.machine.ports[1], LIMIT_MS, from), /refused/i);
    }
  });

  it("runs a node as another user, who owns its folder and can write nowhere else", async () => {
    const n5 = await add(5, { user: "daemon" });
    const { dir } = n5.machine;
    await start(n5, `touch ${dir}/made && id -u >/dev/stdout; ${IDLE}`);
    await until(() => kit.said(n5).length > 0, "the node to say who it is");
    const own = await output(n5, `test -O ${dir} && test -O ${dir}/made && ! test -w /etc/passwd && id -u`);
    // Without root or namespaces, the nodes stay those of the user who started them.
    const expected = process.getuid() === 0 || !kit.cluster.backend.lacks.cuts ? "1" : `${process.getuid()}`;
    assert.deepEqual([kit.said(n5), own], [[expected], expected]);
    await n5.stop(LIMIT_MS);
    assert.deepEqual([kit.exits, (await n5.execWhileDown("id -u", LIMIT_MS)).stdout], [[], `${expected}\n`]);
    await kit.cluster.remove(n5);
  });

  it("runs a command on the machine of a node that was killed", async () => {
    const file = `'${kit.n1.machine.dir}/left'`;
    await start(kit.n1, `echo behind >${file}; echo written; ${IDLE}`);
    await kit.says(kit.n1, "written");
    await kit.n1.kill();
    assert.deepEqual(await kit.n1.execWhileDown(`cat ${file}; echo "$GREETING" >&2; exit 3`, LIMIT_MS), {
      status: 3,
      stdout: "behind\n",
      stderr: "a 'b' $c\n",
    });
    assert.equal((await kit.n1.execWhileDown("sleep 1000", 300)).status, "timeout");
  });

  it("adds and removes a member while the others run", async () => {
    await serve(kit.n1);
    const n4 = await add(4);
    await start(n4, IDLE);
    assert.equal(
      await output(n4, probe(n4, "reach", kit.n1.machine.ip, kit.n1.machine.ports[0], LIMIT_MS)),
      "tcp udp",
    );
    await kit.cluster.remove(n4);
    assert.deepEqual(kit.cluster.nodes, [kit.n1, kit.n2, kit.n3]);
  });
}
