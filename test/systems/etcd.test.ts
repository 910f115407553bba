import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker, needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";

test("etcd passes every test once in Docker", await needsDocker(), async () => {
  const { summary } = await monkey(0, ["run", "etcd", "--backend", "docker", "--once", "--seed", "docker"]);
  assert.equal(summary.passed, 10);
});

test("etcd passes a sample on local", needsProgram("etcd"), async () => {
  const flags = [
    "--backend",
    "local",
    "--sequence",
    "restart,write-then-crash,stop,start",
    "--iterations",
    "4",
  ];
  assert.equal((await monkey(0, ["run", "etcd", ...flags, "--seed", "local"])).summary.passed, 4);
});
