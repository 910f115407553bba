import assert from "node:assert/strict";
import { test } from "node:test";
import { createBackend } from "../../src/backends/index.js";
import { packageFile } from "../../src/base/package-files.js";
import { procFile } from "../../src/base/proc.js";
import { Cluster } from "../../src/cluster/cluster.js";
import { needsNamespaces } from "../support/available.js";
import { until } from "../support/monkey.js";

const dialers = () =>
  procFile("self", `task/${process.pid}/children`)
    .split(" ")
    .filter((pid) => pid && procFile(pid, "cmdline").includes("dialer.js"));

test(
  "a local run that ends takes its dialers with it, even one that is only starting",
  await needsNamespaces(),
  async () => {
    const cluster = new Cluster(await createBackend("local"));
    await cluster.open(new AbortController().signal);
    const dials = [];
    try {
      const spec = { role: "node", portCount: 1, here: packageFile("test/fixtures") };
      const [n1, n2] = await Promise.all(
        [1, 2].map((index) => cluster.add({ ...spec, name: `n${index}`, index })),
      );
      await n2.machine.cut([n1.machine.ip]);
      const dial = () => dials.push(assert.rejects(n1.machine.dial(1, { from: "n2", timeoutMs: 60_000 })));
      dial();
      await until(() => dialers().length === 1, "a dialer");
      dial();
    } finally {
      await cluster.close();
    }
    assert.deepEqual(dialers(), []);
    await Promise.all(dials);
  },
);
