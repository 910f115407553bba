import assert from "node:assert/strict";
import { test } from "node:test";
import { Watcher } from "../../src/log/watch/watcher.js";
import { expecting, storeWithWriter } from "../support/records.js";

function setUp(catchUp) {
  const { store, write } = storeWithWriter();
  return { write, watcher: new Watcher(store, catchUp && (async () => catchUp(write))) };
}

test("only lines that arrive after the watch is armed count", async () => {
  const { watcher, write } = setUp();
  write("ready");
  assert.equal((await watcher.watch(expecting("ready"), { timeoutMs: 1 })).kind, "missing");
  const watching = watcher.watch(expecting("ready"), { timeoutMs: 60_000 });
  write("ready again");
  assert.equal((await watching).lines[0].message, "ready again");
});

test("a match does not renew the time limit", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { watcher, write } = setUp();
  const watching = watcher.watch(expecting("a", "b", "c"), { timeoutMs: 3000 });
  t.mock.timers.tick(2000);
  write("a");
  t.mock.timers.tick(1000);
  assert.equal((await watching).missing.length, 2);
});

test("what is still on its way is read before a time-out", async () => {
  const { watcher } = setUp((write) => write("late"));
  assert.equal((await watcher.watch(expecting("late"), { timeoutMs: 1 })).kind, "met");
});

test("broken forwarding is an error and not a time-out", async () => {
  const { watcher } = setUp(() => assert.fail("broken"));
  await assert.rejects(watcher.watch(expecting("x"), { timeoutMs: 1 }), /broken/);
});

test("lines in the wrong order are told from missing ones", async () => {
  for (const [lines, kind] of [
    [["b", "a"], "order"],
    [["b"], "missing"],
    [["a", "b"], "met"],
  ]) {
    const { watcher, write } = setUp();
    const watching = watcher.watch(expecting("a", "b"), { timeoutMs: 1, strict: true });
    for (const line of lines) write(line);
    assert.equal((await watching).kind, kind);
  }
});

test("the nearest misses are the right text from the wrong node, then similar text", async () => {
  const { watcher, write } = setUp();
  const watching = watcher.watch([{ patterns: [{ regex: /peer n2 lost/, nodes: ["n1"] }] }], {
    timeoutMs: 1,
  });
  write("compacting");
  write("peer n2 is lost");
  write("peer n2 lost", { node: "n3" });
  const [{ nearest }] = (await watching).missing;
  assert.deepEqual(
    nearest.map(({ message }) => message),
    ["peer n2 lost", "peer n2 is lost"],
  );
});

test("an aborted watch rejects", async () => {
  const watching = setUp().watcher.watch(expecting("x"), {
    timeoutMs: 60_000,
    signal: AbortSignal.abort(new Error("enough")),
  });
  await assert.rejects(watching, /enough/);
});

test("a quiet node's last lines outlast a busy one's, without holding on to the read that they came in", () => {
  const { store, write } = storeWithWriter();
  store.append({ node: "quiet" }, Buffer.alloc(65_536, "last words"), 0, 10);
  for (let count = 0; count < 10_000; count++) write("busy");
  assert.deepEqual(
    store.tail("quiet").map(({ message, bytes }) => [message, bytes.buffer.byteLength]),
    [["last words", 10]],
  );
});
