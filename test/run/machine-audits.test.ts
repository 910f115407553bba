import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { scratch } from "../support/scratch.js";
import { IDLE, runOwnTest } from "../support/toy.js";

const inFirst = (command) => `await n.exec(\`cd \${n.dir} && ${command}\`);`;
const messageOf = (run) => run.summary.failures.map(({ message }) => message).join("\n");
const more = 'timeout: { audit: "1s" },';

test("a node whose processes are stopped is not up", async () => {
  const keys = { start: `echo $$ >{dir}/pid; echo ready; ${IDLE}` };
  const run = await runOwnTest(1, inFirst("kill -STOP $(cat pid)"), { keys });
  assert.match(messageOf(run), /"node-state" does not hold: n1 should be up, but its processes are stopped/);
});

test("a node's view of the members must be the controller's", async () => {
  const keys = {
    start: `echo n1 n2 n3 >{dir}/members; echo ready; ${IDLE}`,
    probes: { members: "cat {dir}/members" },
  };
  await runOwnTest(0, "", { keys });
  const stale = await runOwnTest(1, "await cluster.all[2].stop();", { keys, more });
  assert.match(messageOf(stale), /"node-state" does not hold: n3 is down, but n1 takes it to be there/);
  const short = await runOwnTest(1, inFirst("echo n1 n2 n33 >members"), { keys, more });
  assert.match(messageOf(short), /n3 is up, but n1 takes it to be gone/);
});

test(
  "a folder that the system itself has filled fails, and one that a test fills does not",
  await needsNamespaces(),
  async () => {
    const keys = { disk: "1MB" };
    const run = await runOwnTest(1, inFirst("cat /dev/zero >log"), { keys });
    assert.match(messageOf(run), /"free-disk" does not hold: the folder of n1 has 0B free of 1MB/);
    await runOwnTest(0, "await n.fillDisk(); await checkpoint();", { keys });
  },
);

test("a core file fails, unless its node was let fail or it is no core", async () => {
  // Only a core's head, as the kernel may be set to send real ones elsewhere.
  const core = inFirst(String.raw`printf '\\177ELF\\2\\1\\1\\0\\0\\0\\0\\0\\0\\0\\0\\0\\4\\0' >core.12`);
  assert.match(
    messageOf(await runOwnTest(1, core)),
    /"core-files" does not hold: a process of n1 has left \S+core\.12/,
  );
  const old = scratch({ core: Buffer.from("7f454c460201010000000000000000000400", "hex") });
  await runOwnTest(0, "await checkpoint(); n.mayFail();", { keys: { coreFolders: [old] } });
  assert.deepEqual(readdirSync(old), ["core"]);
  await runOwnTest(0, `n.mayFail(); ${core}`);
  await runOwnTest(0, inFirst("echo notes >core.txt; cp /bin/true core"));
});

for (const [what, step, message] of [
  [
    "descriptors",
    'for (let i = 0; i < 10; i++) fs.openSync("/dev/null")',
    /the open descriptors of n1 keep growing: \d+, /,
  ],
  ["memory", "kept.push(Buffer.alloc(8e6, 1))", /the memory of n1 keeps growing: [\d.]+MB, /],
]) {
  test(`${what} that grow with every test fail in the end, unless the system skips that audit`, async () => {
    const script = `const kept = []; process.on("SIGHUP", () => { ${step}; console.log("grew") }); setInterval(() => {}, 1e3); console.log("ready")`;
    const keys = { nodes: 1, start: [process.execPath, "-e", script] };
    const [body, args] = [
      'await log.expect("grew", () => n.signal("SIGHUP"));',
      ["--iterations", "30", "--until-fail"],
    ];
    assert.match(messageOf(await runOwnTest(1, body, { keys, args })), message);
    await runOwnTest(0, body, { keys: { ...keys, bank: { growth: { skip: "it caches" } } }, args });
  });
}
