import { defineTest } from "fuzzy-monkey";
import { admin, IDLE, result } from "./_admin.js";

export default defineTest({
  name: "standby",
  summary: "Put a node on standby; all its resources move away, and it takes some again afterwards.",
  tags: ["pacemaker"],
  when: ({ cluster }) => cluster.down.length === 0 && cluster.canSpare(1),
  async run({ pick, log, checkpoint, audit }) {
    const node = await pick("node", "up");
    const standby = (value: string): Promise<string> =>
      admin(node, "crm_standby", "--node", node.name, "--update", value);
    await log.expect([result("stop", "cloned", node), IDLE], () => standby("on"));
    await admin(node, "crm_resource", "--wait");
    audit({
      name: "standby is empty",
      run: `test {node} = ${node} && ls /run | grep ^Dummy-`,
      expect: "none",
    });
    await checkpoint();
    await log.expect(result("start", "cloned", node), () => standby("off"));
  },
});
