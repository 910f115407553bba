import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "memory-pressure",
  summary: "Leave a node next to no memory to grow into; it copes, or it dies and comes back.",
  tags: ["machine"],
  needs: ["memory"],
  weight: 4,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, draw, hold }) {
    const victim = await pick("victim", "up");
    victim.mayFail();
    await victim.limitMemory(draw("headroom", ["100kB", "2MB", "16MB"]));
    await hold();
  },
});
