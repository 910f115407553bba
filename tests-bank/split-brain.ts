import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "split-brain",
  summary: "Split the cluster in two until each side has noticed, then let the sides merge.",
  tags: ["network"],
  needs: ["partition"],
  when: ({ cluster }) => cluster.down.length === 0 && cluster.up.some((node) => cluster.canLose(node)),
  async run({ cluster, network, pickMinority, hold, log, signals, checkpoint, heal }) {
    // The leader goes to the smaller side, where it has the most to give up.
    const minority = await pickMinority("minority", cluster.leader);
    await log.expect(signals.gone(...minority), () => network.partition(minority));
    await hold();
    await checkpoint();
    await heal();
  },
});
