import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "full-disk",
  summary:
    "Fill a node's disk and restart the node while it is full. Once there is space again, another restart must recover it.",
  tags: ["machine", "data"],
  needs: ["full-disk"],
  weight: 4,
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, hold, log, signals, heal }) {
    const victim = await pick("victim", "up");
    victim.mayFail();
    await victim.fillDisk();
    await hold();
    await victim.kill();
    await victim.start();
    await hold();
    await heal();
    await victim.kill();
    await log.expect(signals.ready(victim), () => victim.start());
  },
});
