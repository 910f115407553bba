import { defineTest } from "fuzzy-monkey";
import { setOption } from "./_admin.js";

export default defineTest({
  name: "config-resync",
  summary: "Change the configuration while a node is down; the node takes the new one when it joins.",
  tags: ["pacemaker"],
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ pick, between, log, signals, audit }) {
    const absent = await pick("absent", "up");
    await log.expect(signals.gone(absent), () => absent.stop());
    const value = `${between("limit", 20, 9999)}`;
    await setOption(await pick("present", "up"), "batch-limit", value);
    await log.expect(signals.back(absent), () => absent.start());
    audit({
      name: "the change is on every disk",
      run: `grep -q 'name="batch-limit" value="${value}"' {dir}/pacemaker/cib/cib.xml`,
      expect: "all",
    });
  },
});
