import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../support/monkey.js";

export const DOCKER_SETTING = {
  backend: "docker",
  image: "fuzzy-monkey/demo",
  node: "node",
  partitions: true,
  outsideFiles: ["/var/log/other.log"],
};

/** What holds of a node in a container, on one engine and on several. */
export function containers(kit) {
  it("limits the memory of a node that outgrows each measure of it", async () => {
    const grow = `const held = []; console.log("growing");
      setInterval(() => held.length < 3000 && held.push(Buffer.alloc(100000, 1)), 5)`;
    kit.n1.mayFail = true;
    await kit.start(kit.n1, `exec ${kit.nodeProgram} -e '${grow}'`);
    await kit.says(kit.n1, "growing");
    await kit.on(kit.n1).limitMemory("1B");
    await until(() => kit.n1.state === "down", "it to run out of memory");
  });

  it("changes the limits of a node just as it exits", async () => {
    kit.n1.mayFail = true;
    for (let round = 0; round < 8; round++) {
      await kit.start(kit.n1, "exec sleep 0.3");
      while (kit.n1.state !== "down") await (await kit.on(kit.n1).slow(0.9)).undo();
    }
  });

  it("forwards /dev/log with its program and severity, unthrottled, and flushes it", async () => {
    await kit.start(kit.n1, "exec sleep 1000");
    await kit.output(kit.n1, "seq 3000 | logger -t db -p daemon.crit");
    await kit.cluster.flush();
    const seen = kit.lines.map(({ node, stream, app, severity, message }) => [
      node,
      stream,
      app,
      severity,
      message,
    ]);
    assert.deepEqual(
      seen,
      Array.from({ length: 3000 }, (_, at) => ["n1", "syslog", "db", 2, `${at + 1}`]),
    );
  });

  it("gives a node its name as its host name, which leads to its address", async () => {
    await kit.start(kit.n1, "exec sleep 1000");
    assert.equal(await kit.output(kit.n1, "echo $(hostname) $(hostname -i)"), `n1 ${kit.n1.machine.ip}`);
  });

  // The network of pods is the cluster's, and a policy closes it.
  if (kit.backend === "docker")
    it("gives a node a default route, but no gateway to the outside", async () => {
      await kit.start(kit.n1, "exec sleep 1000");
      const routes = await kit.output(kit.n1, "grep ^eth0 /proc/net/route | cut -f 2,3");
      assert.match(routes, /^0{8}\t0{8}\n\w{8}\t0{8}$/);
    });

  it("follows a log file outside the node's folder, after the container has died", async () => {
    await kit.start(kit.n1, "test -d /var/log/apt && echo image kept >>/var/log/other.log; exit 1");
    await until(() => kit.exits.length > 0, "the exit");
    assert.deepEqual(kit.said(kit.n1), ["image kept"]);
  });
}
