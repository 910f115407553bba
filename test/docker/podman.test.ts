import { describe, it } from "node:test";
import { moveToEngine } from "../support/engine.js";
import { passesSample } from "../support/sample.js";
import { modernBuilds, plainBuilds, pulls } from "./image-cases.js";
import { nodeCases } from "./node-cases.js";

describe("Podman", moveToEngine("podman"), () => {
  for (const cases of [plainBuilds, modernBuilds, pulls, nodeCases]) cases();

  it("passes a sample of demo", async () => {
    await passesSample("demo", ["isolate-leader", "pause", "packet-loss"], "--backend", "docker");
  });
});
