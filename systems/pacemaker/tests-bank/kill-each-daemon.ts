import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "kill-each-daemon",
  summary: "Kill each daemon in turn, each on a drawn node; the cluster recovers from every one.",
  tags: ["pacemaker"],
  weight: 1,
  when: ({ cluster }) => cluster.down.length === 0 && cluster.canSpare(1),
  async run({ cluster, pick, hold, checkpoint, heal }) {
    for (const daemon of cluster.up[0]?.daemons ?? []) {
      const victim = await pick(daemon, "up");
      victim.mayFail();
      await victim.signal("SIGKILL", daemon);
      await hold();
      await checkpoint();
      await heal();
      await checkpoint();
    }
  },
});
