import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "slow-node",
  summary: "Slow a node down, and make the cluster depend on it while another node restarts.",
  tags: ["machine"],
  needs: ["slow"],
  weight: 5,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ cluster, pick, draw, log, signals }) {
    const slow = await pick("slow", "up");
    const other = await pick("other", cluster.up.except(slow));
    await slow.slow(draw("share", [0.15, 0.3]));
    await log.expect(signals.gone(other), () => other.stop());
    await log.expect(signals.back(other), () => other.start());
  },
});
