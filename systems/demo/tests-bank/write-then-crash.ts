import { defineTest } from "fuzzy-monkey";
import { write } from "./_client.js";

export default defineTest({
  name: "write-then-crash",
  summary: "Power off the leader as soon as it acknowledges a write; every node ends up with the write.",
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ cluster, pick, log, signals, audit, abortSignal }) {
    const victim = await pick("victim", "leader");
    const value = `${victim.name}-${Date.now()}`;
    await write(cluster.up, "probe", value, abortSignal);
    await log.expect(signals.gone(victim), () => victim.crash());
    await log.expect(signals.back(victim), () => victim.start());
    audit({
      name: "the write is kept",
      run: "grep ^probe= {dir}/data",
      expect: { rows: [`probe=${value}`] },
    });
  },
});
