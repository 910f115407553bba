import assert from "node:assert/strict";
import { it } from "node:test";
import { connectEngine } from "../../src/backends/docker/engine/engine.js";
import { needsDocker } from "../support/available.js";
import { conformance } from "./conformance.js";
import { containers, DOCKER_SETTING } from "./containers.js";

conformance("docker", { ...DOCKER_SETTING, options: await needsDocker() }, (kit) => {
  containers(kit);

  it("runs a node unprivileged, with its logs on TCP syslog and /run emptied by a restart", async () => {
    await kit.start(kit.n1, "exec sleep 1000");
    await kit.output(kit.n1, "touch /run/pid /var/lib/kept");
    await (await kit.n1.crash()).undo();
    assert.equal(await kit.output(kit.n1, "ls /run/pid /var/lib/kept"), "/var/lib/kept");
    const { HostConfig } = await (await connectEngine()).getContainer(`${kit.cluster.runId}-n1`).inspect();
    assert.deepEqual(
      [HostConfig.Privileged, HostConfig.CapAdd, HostConfig.LogConfig.Type],
      [false, [], "syslog"],
    );
    assert.match(HostConfig.LogConfig.Config["syslog-address"], /^tcp:/);
  });
});
