import { defineTest, pattern } from "fuzzy-monkey";
import { admin } from "./_admin.js";

export default defineTest({
  name: "fencing",
  summary: "Have one node fence another that is healthy; it is powered off, and its resources move.",
  tags: ["pacemaker"],
  when: ({ cluster }) => cluster.canSpare(1),
  async run({ cluster, pick, log, signals, checkpoint, audit }) {
    const victim = await pick("victim", "up");
    const asker = await pick("asker", cluster.up.except(victim));
    victim.mayBeFenced();
    const fenced = pattern`Peer ${victim} was terminated \(off\) .*: OK`;
    await log.expect([signals.gone(victim), fenced], () =>
      admin(asker, "stonith_admin", "--fence", victim.name),
    );
    audit({ name: "the victim is off", run: () => victim.state === "down", expect: "all" });
    await checkpoint();
  },
});
