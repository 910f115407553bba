import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import seedrandom from "seedrandom";
import { readyFrame } from "../../src/backends/linux/wire/frame.js";
import { combine, Link } from "../../src/backends/linux/wire/link.js";

test("a link's delays stay within its jitter, and it loses its share", () => {
  const link = new Link({ loss: 0.25, delayMs: 100, jitterMs: 30 }, seedrandom("wire"));
  const delays = Array.from({ length: 4000 }, (_, now) => link.arrivalOf(100, now) - now).filter(
    (ms) => !Number.isNaN(ms),
  );
  assert.ok(Math.abs(delays.length - 3000) < 100);
  assert.deepEqual([Math.round(Math.min(...delays)), Math.round(Math.max(...delays))], [70, 130]);
});

test("a narrow link never passes more than its rate, and queues for about a second at most", () => {
  const packets = fc.array(fc.record({ bytes: fc.integer({ min: 40, max: 1500 }), gapMs: fc.nat(20) }), {
    size: "large",
  });
  fc.assert(
    fc.property(packets, (sent) => {
      const link = new Link({ bytesPerSecond: 10_000 });
      let [now, passed] = [0, 0];
      for (const { bytes, gapMs } of sent) {
        now += gapMs;
        const arrival = link.arrivalOf(bytes, now);
        if (arrival === undefined) continue;
        passed += bytes;
        assert.ok(passed <= 10 * arrival + 1e-6 && arrival - now <= 1150);
      }
    }),
    { seed: 1 },
  );
});

test("two impairments add up", () => {
  const both = combine({ loss: 0.5, delayMs: 10, bytesPerSecond: 5 }, { loss: 0.5, delayMs: 5, jitterMs: 2 });
  assert.deepEqual(both, { loss: 0.75, delayMs: 15, jitterMs: 2, bytesPerSecond: 5 });
});

test("no bytes that a node sends can trip the wire", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 120, size: "max" }), (bytes) => {
      const frame = Buffer.from(bytes);
      if (frame.length > 32) {
        frame.writeUInt16BE(0x0800, 20);
        frame.writeUInt8(0, 24);
        frame.writeUInt32BE(6, 28);
      }
      assert.match(readyFrame(frame) ?? "short", frame.length < 42 ? /^short$/ : /^(everyone|[\d.]+)$/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
