import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "write-then-failover",
  summary:
    "Power off the primary once a replica has confirmed a write; every data node ends up with the write.",
  tags: ["process", "leader", "data"],
  when: ({ cluster }) => cluster.leader !== undefined && cluster.canSpare(1),
  async run({ cluster, pick, log, signals, checkpoint, audit }) {
    const victim = await pick("victim", "leader");
    const value = `${victim.name}-${Date.now()}`;
    const cli = `redis-cli -h ${victim.ip} -p ${victim.port}`;
    const replicas = cluster
      .role("data")
      .except(victim)
      .filter(({ state }) => state === "up").length;
    const said = await victim.exec(`printf 'set probe ${value}\\nwait ${replicas} 2000\\n' | ${cli}`);
    await log.expect(signals.gone(victim), () => victim.crash());
    await checkpoint();
    await log.expect(signals.back(victim), () => victim.start());
    // Redis promises nothing for a write that some replica lacks.
    if (said.stdout !== `OK\n${replicas}\n`) return;
    audit({
      name: "the write is kept",
      roles: ["data"],
      run: "redis-cli -e -h {ip} -p {port} get probe",
      expect: { rows: [value] },
    });
  },
});
