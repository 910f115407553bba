import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "pause",
  summary: "Freeze a node until the others notice, then resume it.",
  tags: ["process"],
  needs: ["peerLost", "pause"],
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, log, signals, checkpoint, heal }) {
    const victim = await pick("victim", "up");
    await log.expect(signals.gone(victim), () => victim.pause());
    await checkpoint();
    await heal();
  },
});
