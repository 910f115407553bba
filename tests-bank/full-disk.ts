import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "full-disk",
  summary: "Fill a node's disk and restart it; once there is room again, it recovers.",
  tags: ["machine", "data"],
  needs: ["full-disk"],
  weight: 4,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, hold }) {
    const victim = await pick("victim", "up");
    victim.mayFail();
    await victim.fillDisk();
    await hold();
    await victim.stop();
    await victim.start();
    await hold();
  },
});
