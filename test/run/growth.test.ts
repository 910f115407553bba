import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Growth } from "../../src/run/audit/growth.js";

const leaks = (count, figureAt) => {
  const growth = new Growth(32);
  return Array.from({ length: count }, (_, at) => growth.add(figureAt(at))).some(Boolean);
};

test("steady growth is a leak, however slow, and also under noise", () => {
  assert.ok(leaks(30, (at) => 20 + 4 * at));
  assert.ok(leaks(5000, (at) => 20 + at / 50 + (at % 7) * 30));
});

test("a step, a saw, a warm-up and a small rise are none", () => {
  assert.ok(!leaks(1000, (at) => (at < 15 ? 20 : 500)));
  assert.ok(!leaks(1000, (at) => 20 + 50 * (at % 5)));
  assert.ok(!leaks(1000, (at) => 500 - 480 * 0.7 ** at));
  assert.ok(!leaks(100, (at) => 1000 + at));
});

test("a figure that keeps coming back to its floor is none", () => {
  const peaks = fc.array(fc.nat(10_000), { minLength: 20, maxLength: 900, size: "max" });
  fc.assert(
    fc.property(peaks, (figures) => !leaks(figures.length, (at) => (at % 4 === 0 ? 10 : figures[at]))),
    { seed: 1 },
  );
});
