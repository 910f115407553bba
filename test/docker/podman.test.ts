import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { join } from "node:path";
import { describe, it } from "node:test";
import { moveToEngine } from "../support/engine.js";
import { passesSample } from "../support/sample.js";
import { scratch } from "../support/scratch.js";
import { testFile } from "../support/toy.js";
import { plainBuilds } from "./image-cases.js";

describe("Podman", moveToEngine("podman"), () => {
  plainBuilds();

  it("passes a sample of demo, whose connections outlast an impairment behind Podman's firewall", async () => {
    // The builds have left this rule. It strikes once a connection has moved more than a window unseen.
    assert.match(execSync("iptables-save", { encoding: "utf8" }), /--ctstate INVALID -j DROP/);
    const body =
      'await network.impair({ from: [await pick("victim", "leader")], loss: 0.05 }); await delay("d", "4s", "4s");';
    const own = join(scratch(testFile(body)), "tests-bank/mine.ts");
    await passesSample("demo", ["isolate-leader", "pause", "mine"], "--backend", "docker", "--test", own);
  });
});
