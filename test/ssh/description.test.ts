import assert from "node:assert/strict";
import { test } from "node:test";
import { shareHosts } from "../../src/backends/ssh/site.js";
import { siteOf } from "../../src/backends/ssh/type.js";
import { parseOptions, repeatArguments } from "../../src/run/plan/options.js";
import { loadSystem } from "../../src/system/load.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

const READY = "signals: { ready: up }\n";
const BASE = `start: serve\n${READY}`;
const load = (yaml, overrides) => loadSystem(scratch({ "monkey.yaml": yaml }), overrides);

for (const [yaml, message] of [
  [`${BASE}backend: ssh`, /hosts are required on the ssh backend, here or as --hosts/],
  [`${BASE}hosts: [a, b]`, /:3: hosts are 2, and each of the 3 nodes needs its own/],
  [`${BASE}hosts: [a, b, -oProxyCommand=x]`, /:3: hosts has "-oProxyCommand=x", which is not a host/],
  [`${BASE}hosts: [a, b, c=10.0.0]`, /hosts has "c=10.0.0"/],
  [`${BASE}hosts: [a, b, a=10.0.0.1]`, /hosts names a twice/],
  [`${BASE}hosts: a,b,c\nunit: etcd`, /:4: unit cannot stand beside start/],
  [`${READY}unit: etcd`, /:2: unit needs the ssh backend/],
  [`${READY}hosts: a,b,c\nunit: "a; reboot"`, /:3: unit is not the name of a unit/],
  [`${READY}hosts: a,b,c\nunit: [a, b.target]`, /unit\[1\] must be a service/],
  [`${BASE}hosts: a,b,c\npowerCycle: virsh reset {node}`, /:4: powerCycle uses \{node\}, which has no value/],
]) {
  test(`refuses ${JSON.stringify(yaml.split("\n").at(-1))}`, () =>
    assert.rejects(load(yaml), { name: "UsageError", message }));
}

test("hosts choose the ssh backend, and go to the members in their order", async () => {
  const roles = "roles: { db: { count: 1, unit: [a, b.service] }, web: { count: 1 } }";
  const yaml = `${BASE}hosts: [me@x:22, y, z]\npowerCycle: reset {host}\n${roles}`;
  const system = await load(yaml);
  const [{ backend }, ssh] = [system, siteOf(system)];
  assert.deepEqual(
    [backend, ssh.needsHere, ssh.hosts.map(({ units, powerCycle }) => [units.join(), powerCycle])],
    [
      "ssh",
      false,
      [
        ["a.service,b.service", "reset x"],
        ["", "reset y"],
        ["", "reset z"],
      ],
    ],
  );
});

test("the command line's hosts and backend come before the description's", async () => {
  const yaml = `${BASE}backend: docker\nimage: x\ninit: sh {here}/init\nhosts: a,b,c`;
  const options = parseOptions({ hosts: "d, e,f" });
  const ssh = siteOf(await load(yaml, options));
  assert.deepEqual([ssh.hosts.map(({ name }) => name), ssh.needsHere], [["d", "e", "f"], true]);
  assert.deepEqual(repeatArguments(options, { withheld: [] }), ["run", "--hosts", "d,e,f"]);
  assert.equal((await load(yaml)).backend, "docker");
  await assert.rejects(load(yaml, { ...options, backend: "local" }), /--hosts and --backend local cannot/);
});

test("clusters that run side by side get no host in common", async () => {
  const ssh = siteOf(await load(`${READY}unit: u\nnodes: 2\nhosts: a,me@b:23=10.0.0.2,c,d,e`));
  assert.deepEqual(shareHosts(ssh, 2, 2).map(String), ["a,me@b:23=10.0.0.2", "c,d"]);
  assert.throws(() => shareHosts(ssh, 2, 3), /3 clusters of 2 need 6 hosts, and there are 5/);
});

test("a dry run on another backend is refused, and starts nothing", async () => {
  assert.match((await monkey(2, ["run", "demo", "--dry-run"])).stderr, /--dry-run is for the ssh backend/);
});
