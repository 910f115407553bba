import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "packet-loss",
  summary: "Drop a fraction of a node's packets in both directions.",
  tags: ["network"],
  needs: ["loss"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ network, pick, draw, hold }) {
    const victim = await pick("victim", "up");
    await network.impair({ from: [victim], loss: draw("loss", [0.05, 0.2, 0.5]) });
    await hold();
  },
});
