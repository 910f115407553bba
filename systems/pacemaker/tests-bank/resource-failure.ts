import { defineTest, pattern } from "fuzzy-monkey";
import { admin, hostOf, result, stateFile } from "./_admin.js";

export default defineTest({
  name: "resource-failure",
  summary: "Make a resource fail; its monitor notices, it is recovered, and the failure is counted.",
  tags: ["pacemaker"],
  when: ({ cluster }) => cluster.hasQuorum,
  async run({ cluster, log, checkpoint }) {
    const host = await hostOf({ cluster }, "plain");
    const recovery = [
      pattern`Unexpected result \(not running.*\) was recorded for monitor of plain on ${host}`,
      pattern`Setting fail-count-plain#monitor_2000\[${host}\]: .* -> 1`,
      result("stop", "plain", host),
      result("start", "plain"),
    ];
    await log.expect(recovery, () => admin(host, "rm", stateFile("plain")));
    await checkpoint();
    await admin(host, "crm_resource", "--cleanup", "--resource", "plain");
  },
});
