import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { formatSize, parseSize } from "../../src/base/size.js";

test("a size needs its unit, in any case and spacing", () => {
  assert.deepEqual(["5B", " 1.5 kb ", "64MB", "1GiB"].map(parseSize), [5, 1500, 64e6, 2 ** 30]);
  for (const text of ["64", "MB", "-1MB", "1M", "1MB2"]) assert.equal(parseSize(text), undefined);
});

test("a size that is shown reads back as about itself", () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), (bytes) => Math.abs(parseSize(formatSize(bytes)) - bytes) <= bytes / 19),
    { seed: 1 },
  );
});
