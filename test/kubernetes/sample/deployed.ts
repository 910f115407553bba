// StatefulSets that are there before the run, and after it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { parse } from "yaml";
import { packageFile } from "../../../src/base/package-files.js";
import {
  apply,
  asHolderOf,
  deploy,
  describing,
  describingToy,
  ETCD,
  isEtcdWhole,
  kubectl,
  newNamespace,
  podsIn,
  runningVisitors,
  toySet,
} from "../../support/kubernetes.js";
import { allGone, monkey, startMonkey, storyOf, until } from "../../support/monkey.js";
import { testFile } from "../../support/toy.js";
import { words } from "../../triage/trap.js";

const { kubernetes: _, ...ETCD_KEYS } = parse(
  readFileSync(packageFile("examples/kubernetes/monkey.yaml"), "utf8"),
);
export const describingEtcd = (namespace, files) => describing(namespace, ETCD_KEYS, files);

/** Cuts one member off and freezes another, and then waits. */
export const HOLDING = testFile(
  'await n.isolate(); await cluster.all[1].pause(); await n.exec("touch /tmp/held; sleep 600", { timeout: "10m" });',
);
export const isHolding = (namespace) =>
  kubectl(`exec -n ${namespace} etcd-0 -c etcd -- rm /tmp/held`).then(
    () => true,
    () => false,
  );

const COUNTING = `trap 'echo "$life last"; exit 0' TERM; life=$(date +%s%N); echo "ready $life"; n=0
while :; do for i in 1 2 3 4 5; do echo "$life $((n += 1))"; done; sleep 0.02; done`;

export function deployed() {
  it("tests etcd with only the shipped role, keeps its data, fails stale reads, and is whole again after kill -9", async (test) => {
    const namespace = await deploy(test, ETCD);
    const etcdctl = (line) => kubectl(`exec -n ${namespace} etcd-0 -c etcd -- etcdctl ${line}`);
    await etcdctl("put precious data");
    const [cwd, env] = [describingEtcd(namespace, HOLDING), await asHolderOf("role.yaml", namespace)];
    const names = ["restart", "kill", "pause-leader", "packet-loss"];
    const sound = await monkey(0, words(`run --sequence ${names} --iterations ${names.length}`), {
      cwd,
      env,
    });
    assert.deepEqual(
      storyOf(sound),
      ["boot", ...names, "shutdown"].map((name) => `${name} pass`),
    );
    const uids = async () => (await podsIn(namespace)).map(({ metadata }) => metadata.uid);
    const before = await uids();

    const stale = await monkey(
      1,
      words("run --set reads=serializable --only split-brain --until-fail --iterations 10"),
      { cwd, env },
    );
    // A read is plainly stale only if the write that it saw had ended before a later one began.
    assert.match(stale.iterations.at(-1).findings[0].anomaly, /^(stale-read|not-linearizable)$/);

    const killed = startMonkey(words("run --sequence mine --iterations 1 --out killed"), { cwd, env });
    await until(() => isHolding(namespace), "the faults");
    assert.match(
      (await monkey(3, words("run --only hiccup --iterations 1"), { cwd, env })).output,
      /another run is testing the pod/,
    );
    assert.equal(await isEtcdWhole(namespace), false);
    killed.child.kill("SIGKILL");
    await until(
      async () => (await isEtcdWhole(namespace)) && (await runningVisitors(namespace)) === 0,
      "the faults to end",
    );
    await allGone(killed);
    await monkey(0, words("run --only hiccup --iterations 1"), { cwd, env });
    assert.deepEqual([await uids(), await etcdctl("get precious --print-value-only")], [before, "data"]);
  });

  it("follows each container from its first line to its last, and judges no line from before the run", async (test) => {
    const namespace = await deploy(test, toySet(COUNTING, { replicas: 1 }), 1);
    await kubectl(`exec -n ${namespace} toy-0 -- sh -c`, "echo ERROR: long ago >/proc/1/fd/1");
    const cwd = describingToy(namespace, { nodes: 1, quorum: "none", chatter: ["^\\d+ \\d+$"] });
    const run = await monkey(0, words("run --sequence restart,kill,restart --iterations 3"), { cwd });
    const lines = [...run.file("cluster.log").matchAll(/ toy-0 (\d+) (\d+|last)$/gm)];
    const lives = [...new Set(lines.map(([, life]) => life))].map((life) =>
      lines.flatMap((line) => (line[1] === life ? line[2] : [])),
    );
    assert.deepEqual(
      lives.map((said) => said.at(-1) === "last"),
      [true, false, true, false],
    );
    for (const said of lives) {
      const numbers = said.filter((one) => one !== "last");
      assert.deepEqual(
        numbers,
        numbers.map((_, at) => `${at + 1}`),
      );
    }
    assert.match(run.file("cluster.log"), /ERROR: long ago/);
    const loud = describingToy(
      namespace,
      { nodes: 1, quorum: "none", chatter: ["^\\d+ \\d+$"] },
      testFile('await n.exec("echo ERROR: now >/proc/1/fd/1");'),
    );
    assert.match(
      (await monkey(1, words("run --sequence mine --iterations 1"), { cwd: loud })).stdout,
      /oh-darn: toy-0 ERROR: now/,
    );
  });

  it("refuses a workload that has not been opened to tests, or that it could harm", async (test) => {
    const namespace = await newNamespace(test);
    const idle = { pod: { nodeSelector: { machine: "none" } } };
    const refusal = async (keys) =>
      (await monkey(2, words("run --iterations 1"), { cwd: describingToy(namespace, keys) })).stderr;
    await apply(namespace, toySet("", { ...idle, labels: {} }));
    assert.match(
      await refusal(),
      /has not been opened to tests.*\n.*label --overwrite statefulset toy fuzzy-monkey\/allow=true/,
    );
    await apply(namespace, toySet("", idle));
    assert.match(
      await refusal({ statefulSet: "toy" }),
      /no persistent volume, so a restart would wipe its data/,
    );
    assert.match(await refusal({ nodes: 5 }), /has 3 replicas, and the description has 5/);
    await apply(namespace, toySet("", { pod: { ...idle.pod, hostNetwork: true } }));
    assert.match(await refusal(), /have hostNetwork, so a fault in them would reach their machines/);
  });
}
