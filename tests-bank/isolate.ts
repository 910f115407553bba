import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "isolate",
  summary: "Cut a node off from the others until they notice, then reconnect it.",
  tags: ["network"],
  needs: ["peerLost", "partition"],
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, log, signals, checkpoint, heal }) {
    const victim = await pick("victim", "up");
    await log.expect(signals.gone(victim), () => victim.isolate());
    await checkpoint();
    await heal();
  },
});
