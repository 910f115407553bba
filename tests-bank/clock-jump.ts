import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "clock-jump",
  summary: "Make a running node's clock jump, and jump back.",
  tags: ["machine", "clock"],
  needs: ["clock"],
  weight: 4,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, draw, hold, log, signals, checkpoint }) {
    const victim = await pick("victim", "up");
    await log.expect(signals.gone(victim), () => victim.stop());
    // Only a node that has started on a clock of its own can have it moved.
    await victim.shiftClock("0s");
    await log.expect(signals.back(victim), () => victim.start());
    await checkpoint();
    await victim.shiftClock(draw("sign", ["-", "+"]) + draw("jump", ["2s", "5m", "2d"]));
    await hold();
  },
});
