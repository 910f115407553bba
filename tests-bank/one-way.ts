import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "one-way",
  summary: "Let a node's packets through in one direction only, so that it cannot receive or cannot send.",
  tags: ["network"],
  needs: ["one-way"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ network, pick, draw, hold }) {
    const victim = await pick("victim", "up");
    await network.impair({ [draw("blocked", ["from", "to"])]: [victim], oneWay: true, loss: 1 });
    await hold();
  },
});
