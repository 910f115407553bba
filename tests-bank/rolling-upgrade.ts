import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "rolling-upgrade",
  summary: "Upgrade the nodes one at a time. The cluster must work with every mix of old and new nodes.",
  tags: ["upgrade"],
  needs: ["upgrade"],
  weight: 2,
  // Few systems can be downgraded.
  rebuildAfter: true,
  when: ({ cluster }) => cluster.down.length === 0 && cluster.up.some((node) => cluster.canLose(node)),
  async run({ shuffle, log, signals, checkpoint }) {
    for (const node of shuffle("order")) {
      await log.expect(signals.gone(node), () => node.stop());
      node.upgrade();
      await log.expect(signals.back(node), () => node.start());
      await checkpoint();
    }
  },
});
