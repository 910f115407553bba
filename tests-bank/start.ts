import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "start",
  summary: "Start a node that is down; it becomes ready and the others take it back.",
  when: ({ cluster }) => cluster.down.length > 0,
  async run({ pick, log, signals }) {
    const node = await pick("node", "down");
    await log.expect(signals.back(node), () => node.start());
  },
});
