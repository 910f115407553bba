import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "latency",
  summary: "Delay all packets by a varying time, which also reorders them.",
  tags: ["network"],
  needs: ["delay"],
  weight: 5,
  when: ({ cluster }) => cluster.up.some((node) => cluster.canLose(node)),
  async run({ network, draw, hold }) {
    const ms = draw("delay", [10, 50, 200]);
    await network.impair({ delay: `${ms}ms`, jitter: `${ms / 2}ms` });
    await hold();
  },
});
