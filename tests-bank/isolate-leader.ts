import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "isolate-leader",
  summary: "Cut the leader off from the others until one of them takes over, then reconnect it.",
  tags: ["network", "leader"],
  needs: ["partition", "leader"],
  eachRole: true,
  when: ({ cluster }) => cluster.leader !== undefined && cluster.canSpare(1),
  async run({ pick, log, signals, checkpoint, heal }) {
    const victim = await pick("victim", "leader");
    await log.expect(signals.gone(victim), () => victim.isolate());
    await checkpoint();
    await heal();
  },
});
