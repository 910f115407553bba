import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "write-then-crash",
  summary: "Power off a member as soon as it acknowledges a write; every member ends up with the write.",
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, log, signals, audit }) {
    const victim = await pick("victim", "up");
    const value = `${victim.name}-${Date.now()}`;
    const put = await victim.exec(["etcdctl", "put", "probe", value]);
    await log.expect(signals.gone(victim), () => victim.crash());
    await log.expect(signals.back(victim), () => victim.start());
    // A write that met an election was not acknowledged, and may rightly be lost.
    if (put.status !== 0) return;
    audit({
      name: "the write is kept",
      run: "etcdctl get probe --consistency s --print-value-only",
      expect: { rows: [value] },
    });
  },
});
