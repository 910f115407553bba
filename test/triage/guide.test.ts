import assert from "node:assert/strict";
import { test } from "node:test";
import { IterationDraws, SeededDraws } from "../../src/run/plan/draws.js";
import { Moments } from "../../src/run/test-api/moments.js";
import { Guide } from "../../src/triage/guide/guide.js";
import { Novelty } from "../../src/triage/guide/novelty.js";
import { TimeOuts } from "../../src/triage/guide/time-outs.js";

const NODES = ["n1", "n2", "n3", "n4", "n5"];
const COMMON = [..."abcdefghijklmnopqrs"];
const timesOf = (wanted, all) => all.filter((one) => one === wanted).length;
const line = (template, node = "n1", time = 0) => ({ template, node, time });

/** What `play` returns for each test that a guide chooses. It may draw, and may add to the trial that the guide then learns. */
function guidedRun(names, count, play, seed = "s") {
  const tests = names.map((name) => ({
    name,
    weight: 10,
    needs: [name === "odd" ? "clock" : "kill"],
    tags: { risky: ["leader"], disk: ["data"] }[name.split(" ")[0]] ?? [],
  }));
  const guide = new Guide(tests, new SeededDraws(seed), () => "n1");
  return Array.from({ length: count }, (_, at) => {
    const draws = new IterationDraws(guide, at + 1);
    const { name } = guide.next({ iteration: at + 1, draws, isEligible: (one) => one.name !== "never" });
    const trial = { test: name, verdict: "pass", ms: 1000, leader: "n1", actions: [], lines: [] };
    const result = play(trial, draws, at);
    guide.learn(trial, { isShaken: trial.isShaken });
    return result ?? name;
  });
}

test("a kind of fault that has not been tried comes early, every test gets a turn, and one that is never eligible only one, and late", () => {
  const places = [..."0123456789"].map((seed) =>
    guidedRun([...COMMON, "odd"], 20, () => {}, seed).indexOf("odd"),
  );
  assert.ok(
    places.every((place) => place >= 0 && place < 8),
    `${places}`,
  );
  const chosen = guidedRun([...COMMON, "never"], 100, () => {});
  assert.deepEqual([...new Set(chosen.slice(0, 40))].sort(), COMMON);
  assert.equal(timesOf("never", chosen), 1);
});

test("each risky test has its turn before any is repeated, and the mild ones are not starved after that", () => {
  const risky = [..."01234567"].map((digit) => `risky ${digit}`);
  for (const seed of "abcde") {
    const play = (trial, _, at) => {
      trial.isShaken = trial.test.startsWith("risky");
      trial.lines = [line(trial.isShaken && at % 8 === 0 ? `new ${at}` : "usual")];
    };
    const chosen = guidedRun([...COMMON, "disk", ...risky], 150, play, seed);
    assert.deepEqual(chosen.slice(0, risky.length).sort(), risky);
    assert.equal(chosen[risky.length], "disk");
    assert.equal(new Set(chosen).size, COMMON.length + risky.length + 1);
  }
});

test("a test that brings new lines is preferred, unless it fails or is slow, and a mute one still gets turns", () => {
  const chosen = guidedRun([...COMMON, "new", "failing", "slow", "mute"], 2000, (trial, _, at) => {
    const isNew = ["new", "failing", "slow"].includes(trial.test);
    trial.lines = trial.test === "mute" ? [] : [line(isNew ? `new ${at}` : "usual")];
    if (trial.test === "failing") trial.verdict = "fail";
    if (trial.test === "slow") trial.ms = 20_000;
  });
  for (const other of ["a", "failing", "slow"])
    assert.ok(timesOf("new", chosen) > 5 * timesOf(other, chosen), other);
  assert.ok(timesOf("mute", chosen) > 1);
});

test("a rare combination of draws comes in under half as many tests as by chance", () => {
  const isHit = (draws) =>
    [
      draws.choose("load", "traffic", ["steady", "steady", "steady", "steady", "steady", "burst"]) ===
        "burst",
      draws.choose("victim", "up", NODES) === "n1",
    ].every(Boolean);
  const totals = { guided: 0, uniform: 0 };
  for (let seed = 0; seed < 40; seed++) {
    totals.guided += guidedRun(["one"], 200, (_, draws) => isHit(draws), `${seed}`).indexOf(true);
    const chance = new SeededDraws(`${seed}`);
    totals.uniform += Array.from({ length: 400 }, (_, at) => isHit(new IterationDraws(chance, at))).indexOf(
      true,
    );
  }
  assert.ok(totals.guided < totals.uniform / 2, JSON.stringify(totals));
});

test("each kind of fault first meets the leader, a burst and the longest delay, and later all else", () => {
  const drawn = guidedRun(["one"], 60, (_, draws) => [
    draws.choose("victim", "up", NODES) === "n1",
    draws.choose("load", "traffic", ["steady", "steady", "burst", "idle"]) === "burst",
    draws.between("hold", "delay", 0, 900) >= 600,
  ]);
  assert.ok(drawn.slice(0, 2).flat().every(Boolean));
  for (const at of [0, 1, 2]) assert.ok(drawn.filter((one) => !one[at]).length > 5);
});

test("a value that brings new lines is drawn more often", () => {
  const drawn = guidedRun(["one"], 300, (trial, draws, at) => {
    const value = draws.choose("size", "value", ["small", "medium", "large"]);
    trial.lines = [line(value === "large" ? `new ${at}` : "usual")];
    return value;
  });
  assert.ok(timesOf("large", drawn) > 200, `${timesOf("large", drawn)}`);
});

test("tests and targets that shake the cluster are preferred", () => {
  const chosen = guidedRun(["calm", "rough"], 400, (trial, draws) => {
    const isLeader = draws.choose("victim", "up", NODES) === "n1";
    trial.isShaken = trial.test === "rough" && isLeader;
    return `${trial.test} ${isLeader}`;
  });
  assert.ok(timesOf("rough true", chosen) > 250, `${timesOf("rough true", chosen)}`);
  assert.ok(timesOf("calm false", chosen) > 0);
});

test("a known line in a new order across nodes is news, and a stack trace no more than a line", () => {
  const novelty = new Novelty();
  const learn = (...lines) => novelty.learn({ actions: [], lines });
  for (let time = 0; time < 20; time++) learn(line("votes", "n1"), line("leads", "n2"));
  const [usual, swapped] = [
    learn(line("votes", "n1"), line("leads", "n2")),
    learn(line("leads", "n2"), line("votes", "n1")),
  ];
  assert.ok(usual < 0.01 && swapped > 0.2, `${usual} ${swapped}`);
  assert.equal(learn(...[..."uvwxyz"].map((frame) => line(frame))), learn(line("one line")));
});

test("time-outs are learnt from the soonest reactions to silence, and delays then fall on both sides of each", () => {
  const paused = (at) => ({
    actions: [{ action: "pause", node: "n2", time: 0 }],
    lines: [
      line("lost", "n1", 200 + at),
      line("elected", "n3", 220),
      line("chatter", "n1", (at * 700) % 2100),
      line("evicted", "n1", 500),
    ],
  });
  const timeOuts = new TimeOuts();
  for (let at = 0; at < 5; at++) timeOuts.learn(paused(at));
  assert.deepEqual(timeOuts.within(0, 60_000), [200, 500]);
  const delays = guidedRun(["one"], 30, (trial, draws, at) => {
    Object.assign(trial, paused(at));
    return draws.between("length", "delay", 0, 60_000);
  });
  assert.ok(delays.some((ms) => ms < 200) && delays.some((ms) => ms >= 200 && ms < 500), `${delays}`);
  assert.ok(delays.every((ms) => ms >= 0 && ms <= 60_000));
});

test("a moment is a rare line whenever one comes, and else each of the common ones in turn", () => {
  const [moments, phase] = [new Moments(), [..."abcdefghijkl"]];
  const taken = Array.from({ length: 400 }, (_, at) => {
    const lines = at > 0 && at % 100 === 0 ? [`rare ${"xyz"[at / 100 - 1]}`, ...phase] : phase;
    return lines.find(moments.begin());
  });
  assert.deepEqual([taken[100], taken[200], taken[300]], ["rare x", "rare y", "rare z"]);
  assert.ok(timesOf("l", taken) > timesOf("a", taken) / 3);
});
