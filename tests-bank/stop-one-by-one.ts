import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "stop-one-by-one",
  summary: "Stop every node in turn, down through the quorum, and leave them down.",
  tags: ["process", "beyond-tolerance"],
  weight: 3,
  when: ({ cluster }) => cluster.down.length === 0,
  async run({ shuffle, log, signals, checkpoint }) {
    for (const node of shuffle("order")) {
      await log.expect(signals.gone(node), () => node.stop());
      await checkpoint();
    }
  },
});
