import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { test } from "node:test";
import fc from "fast-check";
import seedrandom from "seedrandom";
import { FindingsFile } from "../../src/tools/field/findings-file.js";
import { Lines } from "../../src/tools/field/lines.js";
import { RoundRobin } from "../../src/tools/field/preload/round-robin.js";
import { Exploration } from "../../src/tools/field/search/exploration.js";
import { Pace } from "../../src/tools/field/search/pace.js";
import { blame, stopOfDeath } from "../../src/tools/field/search/stops.js";
import { STRATEGIES } from "../../src/tools/field/search/strategies.js";
import { scratch } from "../support/scratch.js";

/** A program as a tree of arrays, each a choice. A leaf is the end of a path. */
const { tree: trees } = fc.letrec((tie) => ({
  tree: fc.oneof({ maxDepth: 4 }, fc.constant(null), fc.array(tie("tree"), { minLength: 1, maxLength: 3 })),
}));
const leavesOf = (tree, path = []) =>
  tree ? tree.flatMap((child, at) => leavesOf(child, [...path, at])) : [path.join()];

async function explore(treeOf, strategy, seed = "1") {
  const seen = { ends: [], cuts: [], findings: [], alive: 0, mostAlive: 0 };
  const begin = async () => {
    let at = treeOf();
    seen.mostAlive = Math.max(seen.mostAlive, ++seen.alive);
    return {
      async step(index) {
        at = index === undefined ? at : at[index];
        const stop = at
          ? { kind: "choice", name: "c", values: [...at.keys()], stack: ["here"] }
          : { kind: "end" };
        return { stop, output: [`took ${index}`] };
      },
      end: async () => void seen.alive--,
    };
  };
  const exploration = new Exploration(begin, {
    ended: (stop, choices) =>
      seen[stop.kind === "cut" ? "cuts" : "ends"].push(
        stop.message ?? choices.map(({ index }) => index).join(),
      ),
    found: (finding) => seen.findings.push(finding),
  });
  await (STRATEGIES.get(strategy) ?? strategy)(await exploration.start(), { random: seedrandom(seed) });
  await exploration.close();
  return seen;
}

test("each strategy walks each path once, with one copy at a time", async () => {
  const property = fc.asyncProperty(trees, fc.constantFrom(...STRATEGIES.keys()), async (tree, name) => {
    const { ends, alive, mostAlive } = await explore(() => tree, name);
    assert.deepEqual([ends.toSorted(), alive, mostAlive], [leavesOf(tree).sort(), 0, 1]);
    if (name === "depth-first") assert.deepEqual(ends, leavesOf(tree));
    if (name === "breadth-first")
      assert.deepEqual(
        ends,
        leavesOf(tree).sort((a, b) => a.length - b.length),
      );
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("the random strategy goes by its seed", async () => {
  const tree = new Array(4).fill(new Array(4).fill(null));
  const [first, again, other] = await Promise.all(
    ["a", "a", "b"].map((seed) => explore(() => tree, "random", seed)),
  );
  assert.deepEqual(first.ends, again.ends);
  assert.notDeepEqual(first.ends, other.ends);
});

test("a strategy gets the trace that it asks for, can report an error, and cannot make up a choice", async () => {
  const { findings } = await explore(
    () => [[null]],
    async (start) => {
      const [only] = start.getCurrentChoices();
      const steps = await Promise.all([0, 1, 2].map((level) => start.proceedWithChoice(only, level)));
      assert.deepEqual(
        steps.map(({ trace }) => trace),
        [[], ["took 0"], ["took 0", "at here"]],
      );
      steps[0].state.reportError(new Error("not like this"));
      await assert.rejects(start.proceedWithChoice({ ...only, index: 1 }), /one of the choices/);
    },
  );
  assert.deepEqual(
    findings.map(({ choices, error, kind }) => [choices, error, kind]),
    [[[0], "not like this", "reported"]],
  );
});

test("a path that does not repeat is cut, and so is one without end", async () => {
  let copies = 0;
  const { cuts } = await explore(() => new Array(2 + copies++).fill(null), "depth-first");
  assert.deepEqual(cuts, ["the same choices did not lead to the same place twice"]);
  const loop = [];
  loop.push(loop);
  assert.deepEqual((await explore(() => loop, "depth-first")).cuts, ["it made more than 1000 choices"]);
});

test("what a limit or the isolation caused is no finding", () => {
  const kinds = [
    blame("error", "Error: connect ENETDOWN 127.0.0.1:80"),
    blame("error", "RangeError: Array buffer allocation failed"),
    stopOfDeath(134, ["FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"]),
    stopOfDeath(137, []),
    blame("error", "Error: ENOENT: no such file"),
    blame("oh-darn", "ERROR: no ROOM"),
    stopOfDeath(139, []),
  ].map(({ kind }) => kind);
  assert.deepEqual(kinds, ["cut", "cut", "cut", "cut", "finding", "finding", "finding"]);
});

test("equal findings are written once, also after a torn line and by a later run", () => {
  const folder = scratch();
  const finding = (error, frame = "f (app.js:1:1)") => ({
    snapshot: "s",
    choices: [error],
    error,
    stack: [frame],
    trace: [],
  });
  const first = new FindingsFile(folder);
  const news = [finding("no slot 17"), finding("no slot 4"), finding("no slot 4", "g (app.js:9:1)")].map(
    (one) => first.add(one),
  );
  assert.deepEqual(
    [news, first.tallies.map(({ times }) => times)],
    [
      [true, false, true],
      [2, 1],
    ],
  );
  appendFileSync(first.path, '{"format":1,"sna');
  const second = new FindingsFile(folder);
  for (const error of ["no slot 5", "no room"]) second.add(finding(error));
  const lines = readFileSync(first.path, "utf8").trim().split("\n");
  assert.deepEqual([lines.length, JSON.parse(lines[3]).error, second.tallies.length], [4, "no room", 2]);
});

function pacing(settings) {
  const machine = { atMs: 0, busyMs: 0, free: 1e9 };
  const pace = new Pace(() => ({ cpu: 0.1, busy: 0.9, memoryBytes: 1e8, ...settings }), {
    times: () => ({ busyMs: machine.busyMs, totalMs: 2 * machine.atMs }),
    ...{ freeBytes: () => machine.free, nowMs: () => machine.atMs, ownCpuMs: () => 0 },
  });
  const pass = (ms, load) =>
    Object.assign(machine, { atMs: machine.atMs + ms, busyMs: machine.busyMs + 2 * ms * load });
  return { pace, machine, pass };
}

test("work is paid for with rest, until the program has ended", () => {
  const { pace, pass } = pacing();
  pace.spend(100);
  assert.equal(pace.dueMs, 1000);
  pass(500, 0);
  assert.equal(pace.dueMs, 500);
  pace.isLifted = true;
  assert.equal(pace.dueMs, 0);
});

test("it backs off from a busy machine and from a full one, but not from its own work", () => {
  const { pace, machine, pass } = pacing();
  pass(1000, 0.95);
  assert.equal(pace.hindrance, "the machine is busy");
  assert.equal(pace.dueMs, 0);
  pace.spend(200);
  assert.equal(pace.dueMs, 8000);
  pass(1000, 0.95);
  assert.equal(pace.hindrance, undefined);
  machine.free = 1.5e8;
  assert.equal(pace.hindrance, "the machine is short of memory");
});

test("a name that is seldom passed gets its turn, and one that never comes again is not waited for long", () => {
  const rota = new RoundRobin();
  const call = (name, atMs) => {
    rota.note(name);
    const isDue = rota.isDue(name, atMs);
    if (isDue) rota.served(name);
    return isDue;
  };
  assert.equal(call("often", 0), true);
  rota.note("seldom");
  assert.deepEqual([call("often", 1), call("seldom", 2), call("often", 3)], [false, true, true]);
  rota.note("never again");
  assert.deepEqual([call("often", 4), call("often", 1004), call("often", 1005)], [false, true, true]);
});

test("lines come whole, however their bytes are cut", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: "grapheme" })),
    fc.integer({ min: 1, max: 9 }),
    async (given, size) => {
      const bytes = Buffer.from(given.map((line) => `${line}\n`).join(""));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const [lines, read] = [new Lines(Readable.from(chunks, { objectMode: false })), []];
      for (let line = await lines.next(); line !== undefined; line = await lines.next()) read.push(line);
      assert.deepEqual(read, given);
    },
  );
  await fc.assert(property, { seed: 1 });
});
