import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "isolate",
  summary: "Cut a node off from the others until they notice, then reconnect it.",
  needs: ["peerLost", "partition"],
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, log, signals, checkpoint }) {
    const victim = await pick("victim", "up");
    const partition = await log.expect(signals.gone(victim), () => victim.isolate());
    await checkpoint();
    await log.expect(signals.back(victim), () => partition.undo());
  },
});
