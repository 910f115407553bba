import assert from "node:assert/strict";
import { test } from "node:test";
import { Faults } from "../../src/cluster/active-faults.js";
import { Topology } from "../../src/cluster/cluster-view.js";
import { Tally } from "../../src/journal/summary.js";
import { judge } from "../../src/run/judge/verdict.js";
import { Leadership } from "../../src/run/observe/leadership.js";
import { PeerViews } from "../../src/run/observe/peer-views.js";
import { IterationDraws, SeededDraws } from "../../src/run/plan/draws.js";
import { prepareFor } from "../../src/run/plan/preparation.js";
import { RandomScheduler } from "../../src/run/plan/scheduler.js";
import { isBurstOver } from "../../src/run/workload/load.js";

const finding = (kind, more) => ({ kind, message: kind, details: [], ...more });
const calm = { findings: [], errors: [], stalledMs: 0 };

test("a failure outranks an error, an error a skip, and a skip a pass", () => {
  const [errors, skipReason] = [[finding("x")], "why"];
  const evidence = [
    { findings: [finding("audit")], errors, skipReason },
    { errors, skipReason },
    { skipReason },
    {},
  ];
  assert.deepEqual(
    evidence.map((more) => judge({ ...calm, ...more }).verdict),
    ["fail", "error", "skip", "pass"],
  );
});

test("the kinds of failure have their order of precedence", () => {
  const kinds = ["exit", "history", "oh-darn", "missing", "order", "unsettled", "audit"];
  const { findings } = judge({ ...calm, findings: kinds.toReversed().map((kind) => finding(kind)) });
  assert.deepEqual(
    findings.map(({ kind }) => kind),
    kinds,
  );
});

test("a stalled controller turns a time-out into an error, but not an Oh Darn", () => {
  const stalled = (found) => judge({ ...calm, stalledMs: 5000, findings: [found] }).verdict;
  assert.deepEqual(
    [stalled(finding("missing", { timedOut: true })), stalled(finding("oh-darn"))],
    ["error", "fail"],
  );
});

test("a backend that was silent spoils a time-out, and one that broke down every finding", () => {
  const [late, loud] = [finding("audit", { timedOut: true }), finding("oh-darn")];
  const verdictOf = (found, more) => judge({ ...calm, findings: [found], ...more }).verdict;
  assert.deepEqual(
    [verdictOf(late, { silentMs: 5000 }), verdictOf(loud, { silentMs: 5000 })],
    ["error", "fail"],
  );
  assert.equal(verdictOf(loud, { breakdown: { message: "gone", details: [] } }), "error");
});

test("a run is green only if it ended and a test passed", () => {
  const verdictOf = (verdicts, end = [{ type: "end", interrupted: false }]) => {
    const tally = new Tally();
    const findingsOf = (verdict) => (verdict === "fail" ? [finding("audit")] : []);
    const events = verdicts.map((verdict) => ({
      type: "iteration",
      verdict,
      findings: findingsOf(verdict),
      errors: verdict === "error" ? [finding("x")] : [],
      excused: {},
      log: {},
    }));
    for (const event of [...events, ...end]) tally.add(event);
    return tally.summary.verdict;
  };
  const runs = [["pass", "skip"], ["skip"], [], ["pass", "error"], ["error", "fail", "pass"]];
  assert.deepEqual(
    runs.map((verdicts) => verdictOf(verdicts)),
    ["pass", "error", "error", "error", "fail"],
  );
  assert.equal(verdictOf(["pass"], []), "interrupted");
});

test("a draw depends on the seed, the iteration and its name, and on no other draw", () => {
  const drawn = (seed, iteration, ...names) => {
    const draws = new IterationDraws(new SeededDraws(seed), iteration);
    return names.map((name) => draws.between(name, "delay", 0, 1e9)).at(-1);
  };
  assert.equal(drawn("1", 1, "a"), drawn("1", 1, "b", "c", "a"));
  const others = [
    drawn("1", 1, "a"),
    drawn("11", 1, "a"),
    drawn("1", 2, "a"),
    drawn("1", 1, "b"),
    drawn("1", 1, "a", "a"),
  ];
  assert.equal(new Set(others).size, others.length);
});

test("every choice is drawn about equally often", () => {
  const counts = { a: 0, b: 0, c: 0 };
  for (let at = 0; at < 3000; at++)
    counts[new IterationDraws(new SeededDraws("s"), at).choose("x", "up", ["a", "b", "c"])]++;
  for (const count of Object.values(counts)) assert.ok(count > 900 && count < 1100, JSON.stringify(counts));
});

test("preparation takes the fewest steps, and spares the leader", () => {
  const plan = (when, ...states) =>
    prepareFor(
      { steps: [], when },
      {
        roles: [{ name: "node", quorum: "majority" }],
        leaders: ["n3"],
        nodes: states.map((state, at) => ({ name: `n${at + 1}`, role: "node", state })),
      },
    );
  const spare = ({ cluster }) => cluster.canSpare(1);
  assert.deepEqual(plan(spare, "up", "up", "up"), { start: [], stop: [] });
  assert.deepEqual(plan(spare, "down", "up", "up"), { start: ["n1"], stop: [] });
  assert.deepEqual(
    plan(({ cluster }) => cluster.down.length > 0, "up", "up", "up"),
    { start: [], stop: ["n2"] },
  );
  assert.equal(plan(spare, "up", "up"), undefined);
});

test("a first greeting is awaited until the system shows that it does not greet", () => {
  const known = new PeerViews();
  const [a, b] = ["a", "b"].map((peer) => ({ observer: "o", peer }));
  known.hear(a, "up");
  assert.deepEqual([known.isPending(a), known.isPending(b)], [false, true]);
  known.giveUpOn([b]);
  known.forget("o");
  known.hear(a, "lost");
  assert.deepEqual([known.isPending(a), known.isPending(b)], [true, false]);
});

test("a leader that was replaced while out of reach stays a rival, until a claim that it hears", () => {
  const office = new Leadership();
  office.claim("n1", true, () => true);
  office.claim("n2", true, (other) => other !== "n1");
  assert.deepEqual([office.leader, ...office.rivals], ["n2", "n1"]);
  office.claim("n3", false, (other) => other === "n3");
  assert.deepEqual([office.leader, ...office.rivals], ["n2", "n1", "n3"]);
  office.claim("n3", true, () => true);
  assert.deepEqual([office.leader, ...office.rivals], ["n3"]);
});

test("a loss that is never taken back owes neither another loss nor a return", () => {
  const known = new PeerViews();
  const pair = { observer: "o", peer: "p" };
  known.hear(pair, "lost");
  known.giveUpOn([pair]);
  assert.deepEqual(
    [known.wouldMiss(pair), known.hasLost(pair), known.isPending(pair)],
    [false, false, false],
  );
  known.hear(pair, "up");
  assert.ok(known.wouldMiss(pair));
});

test("a fault that fails half-way is taken back on every node", async () => {
  const cuts = {};
  const nodes = ["n1", "n2", "n3"].map((name) => {
    const cut = async (ips) => {
      cuts[name] = ips;
      if (name === "n3" && ips.length > 0) throw new Error("no route");
    };
    return { name, machine: { ip: name, cut } };
  });
  const faults = new Faults(() => nodes);
  await assert.rejects(
    faults.add({ kind: "partition", nodes: ["n1"], effects: { cuts: (a, b) => a === "n1" || b === "n1" } }),
    /no route/,
  );
  assert.deepEqual([cuts, faults.active], [{ n1: [], n2: [], n3: [] }, []]);
});

test("tests are drawn by their weights, among those that are eligible", () => {
  const scheduler = new RandomScheduler([1, 9, 500].map((weight) => ({ name: `w${weight}`, weight })));
  const counts = { w1: 0, w9: 0, w500: 0 };
  for (let at = 0; at < 3000; at++) {
    const draws = new IterationDraws(new SeededDraws("s"), at);
    counts[scheduler.next({ draws, isEligible: ({ weight }) => weight < 500 }).name]++;
  }
  assert.ok(counts.w1 > 240 && counts.w1 < 360 && counts.w500 === 0, JSON.stringify(counts));
});

test("a role that needs no quorum keeps one node if it has a leader, though another role is up", () => {
  const canSpare = (electorate, count) =>
    new Topology({
      roles: [
        { name: "db", quorum: "none", electorate },
        { name: "lock", quorum: "majority" },
      ],
      nodes: () => ["db1", "db2", "lock1"].map((name) => ({ name, role: name.slice(0, -1), state: "up" })),
      sideOf: () => "",
      lastLeaders: () => [],
    })
      .focusedOn("db")
      .canSpare(count);
  assert.deepEqual([canSpare(["db"], 1), canSpare(["db"], 2), canSpare(undefined, 2)], [true, false, true]);
});

test("a slow burst goes on while it is on course to finish, and a hopeless one does not", () => {
  assert.ok(!isBurstOver(0.01, 14_000) && !isBurstOver(0.5, 16_000) && !isBurstOver(0.9, 40_000));
  assert.ok(isBurstOver(1, 1) && isBurstOver(0.2, 16_000) && isBurstOver(0.99, 45_000));
});
