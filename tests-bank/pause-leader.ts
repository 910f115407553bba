import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "pause-leader",
  summary: "Freeze the leader until another takes over, then resume it.",
  tags: ["process", "leader"],
  needs: ["pause", "leader"],
  eachRole: true,
  when: ({ cluster }) => cluster.leader !== undefined && cluster.canSpare(1),
  async run({ pick, log, signals, checkpoint, heal }) {
    const victim = await pick("victim", "leader");
    await log.expect(signals.gone(victim), () => victim.pause());
    await checkpoint();
    await heal();
  },
});
