import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "bridge",
  summary: "Split the cluster in two, except for one node that can still reach both halves.",
  tags: ["network"],
  needs: ["partition"],
  weight: 5,
  when: ({ cluster }) => cluster.up.some((node) => cluster.canLose(node)) && cluster.up.length >= 3,
  async run({ cluster, network, pick, shuffle, hold }) {
    const others = shuffle("order", cluster.up.except(await pick("bridge", "up")));
    const [left, right] = [others.slice(0, others.length / 2), others.slice(others.length / 2)];
    await network.sever(left.flatMap((a) => right.map((b) => [a, b] as const)));
    await hold();
  },
});
