import assert from "node:assert/strict";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { kindsOf, monkey } from "../support/monkey.js";
import { IDLE, runOwnTest, toy } from "../support/toy.js";

const FIRST_OWNS = `test {node} = n1 && touch {dir}/owner; echo same >{dir}/data; echo ready; ${IDLE}`;
const probes = { owner: "test -e {dir}/owner", leader: "test -e {dir}/owner", data: "cat {dir}/data" };
// It would race at-most-one to the same finding.
const bank = { "never-two-leaders": { skip: "tested alone" } };
const withProbes = { keys: { start: FIRST_OWNS, probes, bank }, more: 'timeout: { audit: "2s" },' };
const inNode = (index, command) =>
  `await cluster.all[${index}].exec(\`cd \${cluster.all[${index}].dir} && ${command}\`);`;
const failedAudits = (run) => run.iterations[0].findings.map(({ message }) => message.split('"')[1]);

test("each shipped audit fails when it should", async () => {
  await runOwnTest(0, "", withProbes);
  assert.deepEqual(failedAudits(await runOwnTest(1, inNode(0, "rm owner"), withProbes)), [
    "exactly-one-place",
    "one-leader",
  ]);
  assert.deepEqual(failedAudits(await runOwnTest(1, inNode(1, "touch owner"), withProbes)), ["at-most-one"]);
  const differing = await runOwnTest(1, inNode(2, "echo other >data"), withProbes);
  assert.deepEqual(failedAudits(differing), ["all-agree"]);
  assert.match(differing.stdout, /n2: yes "same"\n +n3: yes "other"/);
});

test("an audit may come true before its deadline", async () => {
  const late = 'let asked = 0; audit({ name: "late", run: () => ++asked > 6, expect: "all" });';
  await runOwnTest(0, late);
  assert.deepEqual(kindsOf(await runOwnTest(1, late.replace("expect:", 'when: "always", expect:'))), [
    "audit",
  ]);
});

test("an always audit is tried in the middle of a test", async () => {
  const body = `${inNode(1, "touch owner")} await delay("d", "60s", "60s"); ${inNode(1, "rm owner")}`;
  assert.deepEqual(failedAudits(await runOwnTest(1, body, withProbes)), ["at-most-one"]);
});

test("without quorum, the owners of two sides get time to become one", await needsNamespaces(), async () => {
  const body = `await network.partition([n]); ${inNode(1, "touch owner")} await heal(); ${inNode(1, "touch heard")}`;
  const play = (status, run, overlap) => {
    const audits = [{ name: "one owner", run, when: "always", expect: "at-most-one", overlap }];
    return runOwnTest(status, body, { keys: { start: FIRST_OWNS, talks: true, quorum: "none", audits } });
  };
  const yields = "test -e heard && echo >>heard && test $(wc -l <heard) -gt 8 && rm -f owner; test -e owner";
  await play(0, yields, "20s");
  assert.deepEqual(failedAudits(await play(1, "test -e owner", "1s")), ["one owner"]);
});

test("two owners count only if both still own when asked again", async () => {
  const handover = `let asked = 0;
    audit({ name: "handover", expect: "at-most-one", run: ({ node }) => node.name === "n2" || (node.name === "n1" && ++asked === 1) });`;
  await runOwnTest(0, handover);
});

test("a paused node is never asked, and a fault that a test leaves is judged and then healed", async () => {
  const keys = { audits: [{ name: "asked", run: "echo >>{dir}/asked", expect: "all" }] };
  const body = `await n.pause();
    audit({ name: "counts", run: "echo {node} $(wc -l <{dir}/asked) | grep -E 'n1 2|n[23] 3'", expect: "all", timeout: "2s" });`;
  const { journal } = await runOwnTest(0, body, { keys });
  assert.ok(journal.some(({ action }) => action === "resume"));
});

test(
  "in a partition, agreement is audited on the quorate side and exclusivity on all",
  await needsNamespaces(),
  async () => {
    await runOwnTest(
      0,
      `await cluster.all[2].isolate(); ${inNode(2, "echo b >data")} await checkpoint(); ${inNode(2, "echo same >data")}`,
      { ...withProbes, keys: { ...withProbes.keys, talks: true } },
    );
    const run = await runOwnTest(
      1,
      `await cluster.all[2].isolate(); ${inNode(2, "touch owner")}`,
      withProbes,
    );
    assert.deepEqual(failedAudits(run), ["at-most-one"]);
  },
);

test("without quorum, exactly one means at most one", async () => {
  await runOwnTest(0, "await Promise.all([n.stop(), cluster.all[1].stop()]);", withProbes);
});

test("a test's own query must return its rows, or their count", async () => {
  const query = (rows) => ({
    more: `audits: [{ name: "q", run: "seq 2", expect: { rows: ${rows} }, timeout: "2s" }],`,
  });
  await runOwnTest(0, "", query('["2", "1"]'));
  assert.match((await runOwnTest(1, "", query(3))).stdout, /expected 3 rows, but n1 gave 2 rows/);
});

test("an audit cannot pass by accident", async () => {
  const audited = (status, run, expect) =>
    monkey(status, ["run"], { cwd: toy({ audits: [{ name: "a", run, expect, timeout: "1s" }] }) });
  assert.match((await audited(1, "exit 2", "none")).stdout, /n1: no answer \(status 2\)/);
  assert.match((await audited(1, "sleep 100", "at-most-one")).stdout, /no answer \(timeout\)/);
  assert.match((await audited(1, "true", "same-output")).stdout, /every output was empty/);
  assert.match((await audited(3, "if true", "none")).stdout, /cannot run .*syntax error/i);
  assert.match((await audited(3, "no-such-client", "none")).stdout, /cannot run `no-such-client`/);
});

test(
  "two leaders fail, in a partition or under a turbulent fault, where having none does not",
  await needsNamespaces(),
  async () => {
    const withLeader = { keys: { start: FIRST_OWNS, talks: true, probes: { leader: probes.leader } } };
    const sever = "await network.sever([[n, cluster.all[1]]]);";
    for (const fault of ["await n.isolate();", sever]) {
      const run = await runOwnTest(1, `${fault} ${inNode(2, "touch owner")}`, withLeader);
      assert.deepEqual(failedAudits(run), ["never-two-leaders"]);
    }
    const leaderless = `${sever} ${inNode(0, "rm owner")} await delay("d", "300ms", "300ms"); ${inNode(0, "touch owner")}`;
    await runOwnTest(0, leaderless, withLeader);
  },
);

test("nodes whose configurations differ fail", async () => {
  const keys = { start: FIRST_OWNS, probes: { config: probes.data } };
  assert.deepEqual(failedAudits(await runOwnTest(1, inNode(2, "echo b >data"), { ...withProbes, keys })), [
    "same-config",
  ]);
});

test("resources are held to one place, together and apart", async () => {
  const keys = {
    start: `cd {dir}; case {node} in n1) touch a b;; n2) touch c;; esac; echo ready; ${IDLE}`,
    probes: { resources: "ls {dir}" },
    audits: [
      { name: "one place", probe: "resources", expect: { onePlace: ["a", "b", "c"] } },
      { name: "together", probe: "resources", expect: { together: ["a", "b"] } },
      { name: "apart", probe: "resources", expect: { apart: ["a", "c"] } },
    ],
  };
  const options = { keys, more: 'timeout: { audit: "500ms" },' };
  await runOwnTest(0, "", options);
  for (const [body, audit, why] of [
    [inNode(2, "touch c"), "one place", /c runs on n2, n3/],
    [inNode(1, "rm c"), "one place", /c runs on none of n1, n2, n3/],
    [inNode(0, "rm b") + inNode(2, "touch b"), "together", /a runs on n1 and b runs on n3/],
    [inNode(1, "rm c") + inNode(0, "touch c"), "apart", /a runs on n1 and c runs on n1/],
  ]) {
    const run = await runOwnTest(1, body, options);
    assert.deepEqual(failedAudits(run), [audit]);
    assert.match(run.stdout, why);
  }
});
