import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { it } from "node:test";
import { needsHosts } from "../support/available.js";
import { startHosts } from "../support/hosts.js";
import { IDLE, LIMIT_MS, SILENCE_MS } from "./conformance/kit.js";
import { conformance } from "./conformance.js";

let hosts: Awaited<ReturnType<typeof startHosts>>;

/** The fourth is for the members that join. One keeps a journal, and the others have rsyslog. */
async function prepare() {
  hosts = await startHosts(["plain", "systemd", "plain", "plain"]);
  Object.assign(process.env, hosts.env);
  const roles = [{ name: "node", units: [], diskBytes: 4e6, start: "{here}" }];
  return {
    system: { hosts: hosts.names, roles, members: [], limits: { backend: LIMIT_MS } },
    remove: hosts.stop,
  };
}

const setting = { backend: "ssh", node: "node", partitions: true, keepsRun: true, prepare };

conformance("ssh", { ...setting, options: needsHosts() }, (kit) => {
  for (const [name, source] of Object.entries({ n1: "rsyslog", n2: "the journal" })) {
    it(`forwards ${source} with program and severity, and without the host's own lines`, async () => {
      await kit.start(kit[name], IDLE);
      const log = String.raw`seq 300 | logger -t db -p daemon.crit; logger -p authpriv.err 'error: a stranger'
        printf 'a "b" \\ \303\251\n' | logger -t ERROR`;
      await kit.output(kit[name], log);
      await kit.cluster.flush();
      assert.deepEqual(
        kit.lines.map(({ node, stream, app, severity, message }) => [node, stream, app, severity, message]),
        [
          ...Array.from({ length: 300 }, (_, at) => [name, "syslog", "db", 2, `${at + 1}`]),
          [name, "syslog", "ERROR", 5, 'a "b" \\ é'],
        ],
      );
      assert.equal(kit.lines.at(-1).lead, "ERROR: ");
    });
  }

  it("hands over all that a server sent before it closed", async () => {
    const [port] = kit.n1.machine.ports;
    const server = `net.createServer((c) => c.end(Buffer.alloc(1e5), () => console.log("sent"))).listen(${port}, () => console.log("up"))`;
    await kit.start(kit.n1, `node -e '${server}'`);
    await kit.says(kit.n1, "up");
    const socket = await kit.n1.dial(port, LIMIT_MS);
    await kit.says(kit.n1, "sent");
    await kit.cluster.flush();
    assert.equal((await buffer(socket)).length, 1e5);
  });

  it("logs in no more, however many commands run at once", async () => {
    const logins = async () => Number(await hosts.on("h1", "grep -c Accepted /var/log/sshd"));
    await kit.start(kit.n1, IDLE);
    const before = await logins();
    const outputs = await Promise.all(
      Array.from({ length: 20 }, (_, at) => kit.output(kit.n1, `sleep 0.1; echo ${at}`)),
    );
    assert.deepEqual([outputs.map(Number), await logins()], [[...outputs.keys()], before + 1]);
  });

  it("cuts every address of a peer in a table of its own, and never SSH", async () => {
    const connects = (target) =>
      hosts.on("h1", `socat -T 30 /dev/null TCP:${target} 2>&1 | grep -o 'refused\\|timed out' || echo open`);
    await hosts.on("h1", "nft add table inet theirs");
    await kit.network().partition([kit.n1]);
    await kit.network().impair({ from: [kit.n1], to: [kit.n2], bandwidth: "1B" });
    const briefly = `connect-timeout=${SILENCE_MS / 1000}`;
    const targets = [`10.99.0.2:9,${briefly}`, `[fd99::2]:9,${briefly}`, "10.99.0.2:22", "10.99.0.4:9"];
    assert.deepEqual(await Promise.all(targets.map(connects)), ["timed out", "timed out", "open", "refused"]);
    await hosts.on("h1", "nohup socat -u TCP:10.99.0.2:22 /dev/null >/dev/null 2>&1 &");
    await hosts.on("h1", "until ss -Ht state established dst 10.99.0.2 | grep -q .; do sleep 0.02; done");
    assert.equal(await kit.on(kit.n1).resetConnections(), 0);
    assert.deepEqual((await hosts.on("h1", "nft list tables")).split("\n").sort(), [
      "table inet fuzzy_monkey",
      "table inet theirs",
    ]);
  });

  it("spares what else runs on a host, even under the same name", async () => {
    const pid = await hosts.on("h1", "nohup sleep 1000 >/dev/null 2>&1 & echo $!");
    await kit.start(kit.n1, IDLE);
    await kit.n1.pause();
    await kit.n1.crash();
    assert.match(await hosts.on("h1", `cat /proc/${pid}/stat`), /\(sleep\) S /);
  });

  it("notices that its table has been flushed away", async () => {
    await kit.cluster.backend.inspect();
    await hosts.on("h3", "nft flush ruleset");
    await assert.rejects(kit.cluster.backend.inspect(), /could not find the run's firewall table on h3/);
  });
});
