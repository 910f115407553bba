import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "reset-connections",
  summary: "Abort all of a node's connections to its peers, a few times in a row.",
  tags: ["network"],
  needs: ["reset"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, between, delay, skip }) {
    const victim = await pick("victim", "up");
    let aborted = 0;
    for (let left = between("resets", 1, 3); left > 0; left--) {
      aborted += await victim.resetConnections();
      await delay("respite");
    }
    if (aborted === 0) skip(`${victim} had no TCP connection with a peer`);
  },
});
