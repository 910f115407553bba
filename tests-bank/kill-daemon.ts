import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "kill-daemon",
  summary: "Kill one of a node's daemons; it is started again, or the node goes down and is.",
  tags: ["process"],
  needs: ["signal", "daemons"],
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ cluster, pick, draw, hold }) {
    const victim = await pick(
      "victim",
      cluster.up.filter(({ daemons }) => daemons.length > 0),
    );
    victim.mayFail();
    await victim.signal("SIGKILL", draw("daemon", victim.daemons));
    await hold();
  },
});
