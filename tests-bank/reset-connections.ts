import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "reset-connections",
  summary: "Abort all of a node's connections to its peers, a few times in a row.",
  tags: ["network"],
  needs: ["reset"],
  weight: 5,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, between, delay }) {
    const victim = await pick("victim", "up");
    for (let left = between("resets", 1, 3); left > 0; left--) {
      await victim.resetConnections();
      await delay("respite");
    }
  },
});
