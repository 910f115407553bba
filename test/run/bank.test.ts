import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { needsNamespaces } from "../support/available.js";
import { kindsOf, monkey } from "../support/monkey.js";
import { IDLE, toy } from "../support/toy.js";

const once = (status, name, keys) => monkey(status, ["run", "--once", "--only", name], { cwd: toy(keys) });
const namespaces = await needsNamespaces();

test("the manual lists every test of the bank", () => {
  const manual = readFileSync(packageFile("docs/bank.md"), "utf8");
  const names = readdirSync(packageFile("tests-bank")).flatMap(
    (file) => /^([a-z-]+)\.ts$/.exec(file)?.[1] ?? [],
  );
  assert.deepEqual(
    names.filter((name) => !manual.includes(`\n| \`${name}\` `)),
    [],
  );
});

test("kill-daemon fails a node that lives on without its daemon", async () => {
  const keys = { daemons: ["tail"], timeout: { audit: "1s" } };
  const run = await once(1, "kill-daemon", { ...keys, start: `tail -f /dev/null & echo ready; ${IDLE}` });
  assert.match(run.summary.failures[0].message, /"tail is back" does not hold/);
  await once(0, "kill-daemon", {
    daemons: ["tail"],
    start: "echo ready; while :; do tail -f /dev/null; done",
  });
});

test("reset-connections is no pass where there was nothing to reset", namespaces, async () => {
  assert.match((await once(3, "reset-connections")).iterations[0].reason, /had no TCP connection/);
});

test("flip-bit excuses the damaged life, and not the clean one after it", async () => {
  const keys = (when) => ({
    rejoin: "true",
    start: `${when} && echo 'panic: no'; echo data >{dir}/file; echo ready; ${IDLE}`,
  });
  await once(0, "flip-bit", keys("test -e {dir}/file && ! grep -qx data {dir}/file"));
  assert.deepEqual(kindsOf(await once(1, "flip-bit", keys("{joining}"))), ["oh-darn"]);
});

test("halves catches a cluster that takes half for a majority", namespaces, async () => {
  // Each node owns if it is the first of at least two that it has a route to.
  const owns =
    "n=0; for ip in $(echo {ips}); do ip route get $ip | grep -q void || { first=${first:-$ip}; n=$((n+1)); }; done; [ $first = {ip} ] && [ $n -ge 2 ]";
  const keys = {
    nodes: 4,
    talks: true,
    lists: { ips: { each: "{ip}", join: " " } },
    audits: [{ name: "one", run: `PATH=$PATH:/sbin; ${owns}`, expect: "exactly-one" }],
    timeout: { audit: "1s" },
  };
  assert.deepEqual(kindsOf(await once(1, "halves", keys)), ["audit"]);
  await once(0, "split-brain", keys);
});
