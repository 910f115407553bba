import { defineTest } from "fuzzy-monkey";
import { admin, hostOf, IDLE, result, setOption, stateFile } from "./_admin.js";

export default defineTest({
  name: "maintenance-mode",
  summary: "Break a resource in maintenance mode; it is left alone until the mode ends, and then recovered.",
  tags: ["pacemaker"],
  when: ({ cluster }) => cluster.hasQuorum,
  async run({ cluster, hold, log, audit }) {
    const host = await hostOf({ cluster }, "plain");
    await log.expect(IDLE, () => setOption(host, "maintenance-mode", "true"));
    await admin(host, "crm_resource", "--wait");
    await admin(host, "rm", stateFile("plain"));
    await hold();
    const isLeftAlone = (await host.exec(["test", "-e", stateFile("plain")])).status === 1;
    audit({ name: "maintenance is respected", run: () => isLeftAlone, expect: "all", timeout: "1ms" });
    await log.expect(result("start", "plain"), () => setOption(host, "maintenance-mode", "false"));
    await admin(host, "crm_resource", "--cleanup", "--resource", "plain");
  },
});
