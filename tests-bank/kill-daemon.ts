import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "kill-daemon",
  summary:
    "Kill one of a node's daemons. Either the system restarts the daemon, or the node goes down and is started again.",
  tags: ["process"],
  needs: ["signal", "daemons"],
  eachRole: true,
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ cluster, pick, draw, hold, audit }) {
    const victim = await pick(
      "victim",
      cluster.up.filter(({ daemons }) => daemons.length > 0),
    );
    const daemon = draw("daemon", victim.daemons);
    victim.mayFail();
    await victim.signal("SIGKILL", daemon);
    await hold();
    audit({
      name: `${daemon} is back`,
      run: ({ node }) => node !== victim || node.runs(daemon),
      expect: "all",
    });
  },
});
