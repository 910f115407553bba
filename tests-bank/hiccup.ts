import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "hiccup",
  summary:
    "Freeze a node for about as long as failure detection takes, so that some peers notice and some do not.",
  tags: ["process", "timing"],
  needs: ["pause"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, delay }) {
    const victim = await pick("victim", "up");
    const pause = await victim.pause();
    await delay("freeze");
    await pause.undo();
  },
});
