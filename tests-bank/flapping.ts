import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "flapping",
  summary: "Repeatedly cut a node off and reconnect it, at random moments.",
  tags: ["network", "timing"],
  needs: ["partition"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ network, pick, hold }) {
    await network.flap([await pick("victim", "up")]);
    await hold();
    await hold();
  },
});
