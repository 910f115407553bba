import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Voters } from "../../src/run/observe/voters.js";

const NAMES = ["n1", "n2", "n3", "n4", "n5"];
const isMajority = (side, view) => 2 * view.filter((name) => side.includes(name)).length > view.length;

test("a side has a quorum only if it has one whenever the system happened to install its views", () => {
  const meetings = fc.array(fc.record({ side: fc.subarray(NAMES), isInstalled: fc.boolean() }), {
    maxLength: 12,
  });
  const property = fc.property(meetings, (steps) => {
    const voters = new Voters();
    let view = NAMES;
    voters.install(view);
    for (const { side, isInstalled } of steps) {
      voters.meet(side.map((name) => ({ name, isReady: true })));
      if (isInstalled && isMajority(side, view)) view = side;
      assert.ok(!voters.hasMajority(side) || isMajority(side, view));
      assert.ok(view.every((name) => voters.possible.includes(name)));
      assert.ok(voters.hasMajority(NAMES));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
