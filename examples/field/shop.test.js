// The finding, repeated through the debugging interface. Run it with `node --test`.
import assert from "node:assert/strict";
import { devNull } from "node:os";
import { afterEach, test } from "node:test";
import { noPauseAt, pauseAt, proceedWith } from "fuzzy-monkey/field";
import { Shop } from "./shop.js";

const finding = { snapshot: "order", choices: [1, "timeout", "declined"] };

async function walkAfter(sales) {
  const shop = new Shop(devNull);
  while (shop.sales < sales) await shop.order("tea", 1);
  pauseAt("snapshot", finding.snapshot);
  pauseAt("choice");
  for (const value of finding.choices) proceedWith(value);
  return shop.order("tea", 1);
}

afterEach(() => {
  noPauseAt("snapshot");
  noPauseAt("choice");
});

test("a fresh shop cancels the sale", async () => {
  assert.deepEqual(await walkAfter(0), { status: 402, text: "declined" });
});

test("one whose till roll has wrapped round cannot", async () => {
  await assert.rejects(walkAfter(16), /Cannot read properties of undefined/);
});
