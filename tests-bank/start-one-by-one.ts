import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "start-one-by-one",
  summary: "Start a cluster that is down a node at a time, up through the quorum.",
  tags: ["process", "beyond-tolerance"],
  when: ({ cluster }) => cluster.up.length === 0,
  async run({ cluster, shuffle, log, signals, checkpoint }) {
    for (const node of shuffle("order", cluster.down)) {
      await log.expect(signals.back(node), () => node.start());
      await checkpoint();
    }
  },
});
