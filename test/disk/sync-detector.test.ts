import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { SyncDetector } from "../../src/backends/linux/disk/sync-detector.js";

const MOST_COMMANDS = 40;

/** Plays a renewal, in which a node syncs before or after the helper's commands as `syncs` has it. */
async function renewal(timers, syncs) {
  const [dirty, left] = [new Set(), []];
  const seen = { commands: 0, syncs: 0, isUnheard: false };
  const writeBack = () => {
    const names = [...dirty];
    dirty.clear();
    for (const name of names) detector.wasWrittenBack(name);
  };
  const maySync = async () => {
    if (left.shift()) {
      seen.isUnheard = true;
      writeBack();
    }
    await setImmediate();
  };
  const tell = async (command, path) => {
    const name = path.slice(1);
    if (++seen.commands > MOST_COMMANDS) throw new Error("it never ends");
    await maySync();
    if (command === "sync") writeBack();
    if (command === "sync" || command === "dirty") dirty.add(name);
    if (command === "close" && dirty.delete(name)) detector.wasWrittenBack(name);
    await maySync();
  };
  const onSync = () => Object.assign(seen, { syncs: seen.syncs + 1, isUnheard: false });
  const detector = new SyncDetector({ tell }, "", { onSync, onTrouble: () => {} });
  await detector.start();
  left.push(...syncs);
  timers.tick(10_000);
  do await detector.drain();
  while (left.length > 0);
  await detector.drain();
  const after = { ...seen, isBlind: detector.isBlind, dirty: dirty.size };
  await detector.close();
  return after;
}

test("a disk hears each sync that falls in a renewal, and then watches again", async ({ mock }) => {
  mock.timers.enable({ apis: ["setInterval"] });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 8 }), async (syncs) => {
      const { isBlind, isUnheard, dirty, syncs: heard } = await renewal(mock.timers, syncs);
      assert.deepEqual({ isBlind, isUnheard, dirty }, { isBlind: false, isUnheard: false, dirty: 1 });
      assert.equal(heard > 0, syncs.includes(true));
    }),
    { seed: 1, numRuns: 300 },
  );
});
