import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "memory-pressure",
  summary: "Allow a node almost no additional memory. It must either cope, or die and come back.",
  tags: ["machine"],
  needs: ["memory"],
  weight: 4,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, draw, hold }) {
    const victim = await pick("victim", "up");
    victim.mayFail();
    await victim.limitMemory(draw("headroom", ["100kB", "2MB", "16MB"]));
    await hold();
  },
});
