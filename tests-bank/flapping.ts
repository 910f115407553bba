import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "flapping",
  summary: "Cut a node off and reconnect it, over and over, at drawn moments.",
  tags: ["network", "timing"],
  needs: ["partition"],
  weight: 5,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ network, pick, hold }) {
    await network.flap([await pick("victim", "up")]);
    await hold();
    await hold();
  },
});
