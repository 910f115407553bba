import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "halves",
  summary: "Split the cluster into halves. With an even number of nodes, neither side has a majority.",
  tags: ["network", "beyond-tolerance"],
  needs: ["partition"],
  weight: 5,
  when: ({ cluster }) => cluster.down.length === 0 && cluster.up.length >= 2,
  async run({ cluster, network, shuffle, hold, log, signals, checkpoint, heal }) {
    const half = shuffle("order").slice(0, cluster.up.length / 2);
    await log.expect(signals.gone(...half), () => network.partition(half));
    await hold();
    await checkpoint();
    await heal();
  },
});
