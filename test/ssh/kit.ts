import assert from "node:assert/strict";
import { afterEach, before } from "node:test";
import { stateOf, useHosts } from "../support/hosts.js";
import { startMonkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

/** Hosts that every test has to leave as it found them. */
export function watchedHosts(kinds, watched?: string[]) {
  const hosts = useHosts(kinds);
  const states = () => Promise.all((watched ?? hosts.names).map((name) => stateOf(hosts, name)));
  let found: string[][] = [];
  before(async () => {
    found = await states();
  });
  afterEach(async () => assert.deepEqual(await states(), found));
  // A forwarded port lasts as long as its connection, which a controller that is stopped still has.
  const lasting = (all) => `${all.flat().filter((line) => !line.startsWith("LISTEN"))}`;
  const areAsFound = async () => lasting(await states()) === lasting(found);
  return Object.assign(hosts, { areAsFound });
}

/** With no engine in reach, so that the clusters of other test files are not found. */
export async function clean(tmp, ...args) {
  const run = startMonkey(["clean", ...args], { tmp, env: { DOCKER_HOST: `unix://${scratch()}/none` } });
  await run.ended;
  return run;
}
