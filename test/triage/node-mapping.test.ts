import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { IterationDraws, SeededDraws } from "../../src/run/plan/draws.js";
import { NodeMapping } from "../../src/run/plan/node-mapping.js";
import { PinnedDraws } from "../../src/run/plan/pinned-draws.js";

const NODES = ["n1", "n2", "n3", "n4"];

test("whatever is given, each part has one actual of its own", () => {
  const giving = fc.tuple(
    fc.constantFrom(...NODES),
    fc.subarray(NODES, { minLength: 1 }),
    fc.subarray(NODES),
  );
  const property = fc.property(fc.array(giving), (givings) => {
    const mapping = new NodeMapping();
    for (const [part, among, suited] of givings) {
      const actual = mapping.bind(part, among, (name) => suited.includes(name));
      assert.ok(among.includes(actual) && mapping.actualOf(part) === actual);
      assert.deepEqual(
        NODES.map((name) => mapping.recordedOf(mapping.actualOf(name))),
        NODES,
      );
    }
  });
  fc.assert(property, { seed: 7 });
});

function pinned(pins, more) {
  const departures = [];
  const onDeparture = (text) => departures.push(text);
  const source = new PinnedDraws({
    pins,
    mapping: new NodeMapping(),
    otherwise: new SeededDraws("s"),
    onDeparture,
    ...more,
  });
  return { draws: new IterationDraws(source, 1), departures };
}

test("a node's part follows the leader, with the draws for its start", () => {
  const { draws, departures } = pinned({ draws: { victim: ["n1", "n1"], "n1/batch": [7] } });
  assert.deepEqual(
    [
      draws.choose("victim", "leader", ["n3"]),
      draws.choose("victim", "up", NODES),
      draws.choose("n3/batch", "setting", ["5", "7"]),
    ],
    ["n3", "n3", "7"],
  );
  assert.deepEqual(departures, ["victim: n3 leads, so n3 takes the place of the recorded n1"]);
});

test("a step's part goes to the leader just if it was the leader's", () => {
  const drawn = (part) =>
    pinned({ draws: { victim: [part] }, leader: "n1" }, { leader: () => "n2" }).draws.choose(
      "victim",
      "up",
      NODES,
    );
  assert.deepEqual(["n1", "n2", "n3"].map(drawn), ["n2", "n1", "n3"]);
});

test("a value that cannot be drawn, or was not, is a departure", () => {
  const { draws, departures } = pinned({ draws: { file: ["gone"], wait: [900] } });
  draws.choose("file", "value", ["here"]);
  draws.between("wait", "delay", 0, 500);
  draws.choose("constructor", "value", [1]);
  assert.deepEqual(departures, [
    "file: gone cannot be drawn, so it is here",
    "wait: 900 cannot be drawn, so it is 500",
    "constructor: the record has no such draw, so it is 1",
  ]);
});
