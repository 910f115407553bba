import { defineTest } from "fuzzy-monkey";
import { admin, IDLE, setOption } from "./_admin.js";

export default defineTest({
  name: "reattach",
  summary:
    "Restart Pacemaker on all nodes with the resources unmanaged; it adopts them without a stop or a start.",
  tags: ["pacemaker"],
  weight: 4,
  when: ({ cluster }) => cluster.down.length === 0,
  async run({ cluster, pick, log, signals, checkpoint, audit, settings }) {
    const nodes = cluster.up;
    const any = await pick("any", "up");
    const stamps = (): Promise<string[]> =>
      Promise.all(nodes.map((node) => admin(node, "sh", "-c", "stat -c '%n %i %y' /run/Dummy-*")));
    // Without stickiness, Pacemaker rightly moves resources to balance the nodes, whether it has adopted them or not.
    const stick = async (value: string): Promise<unknown> =>
      settings.stickiness === "0" &&
      log.expect(IDLE, () =>
        admin(any, "crm_attribute", "-t", "rsc_defaults", "-n", "resource-stickiness", "-v", value),
      );
    await stick("100");
    await log.expect(IDLE, () => setOption(any, "maintenance-mode", "true"));
    const before = await stamps();
    await log.expect(nodes.map(signals.ready), async () => {
      await Promise.all(nodes.map((node) => admin(node, "sh", "-c", 'sh "$HERE/pacemaker.sh" stop')));
      await Promise.all(nodes.map((node) => admin(node, "sh", "-c", 'sh "$HERE/pacemaker.sh" start')));
    });
    await checkpoint();
    await log.expect(IDLE, () => setOption(any, "maintenance-mode", "false"));
    audit({
      name: "no resource was touched",
      run: async () => (await stamps()).join() === before.join(),
      expect: "all",
    });
    await checkpoint();
    await stick("0");
  },
});
