import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { after, before } from "node:test";
import { packageFile } from "../../src/base/package-files.js";

import { needsEngine } from "./available.js";

/** Starts a command that says when it is up and lasts until its input ends. */
export async function hold(program, args, env) {
  const child = spawn(program, [...args, "sh", "-c", "echo up; cat"], {
    env,
    // Out of reach of Ctrl-C. It ends with its input.
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  assert.equal(String((await Promise.race([once(child.stdout, "data"), exited]))[0]), "up\n");
  return { pid: child.pid, end: () => child.stdin.end() && exited };
}

/** A real Docker engine for this file alone, so that its tests can stop it. Runs reach it `through` its network. */
export function ownEngine() {
  let [home, network, running] = [];
  const engine = {
    through: [],
    async start() {
      const env = { ...process.env, WITH_ENGINE_INSIDE: "1", ENGINE_HOME: home };
      running = await hold(
        engine.through[0],
        [...engine.through.slice(1), packageFile("scripts/with-engine")],
        env,
      );
    },
    stop: () => running.end(),
    signal: (name) => process.kill(Number(readFileSync(`${home}/engine.pid`, "utf8")), name),
  };
  before(async () => {
    home = mkdtempSync("/var/tmp/monkey-test.");
    process.env.DOCKER_HOST = `unix://${home}/engine.sock`;
    network = await hold("unshare", ["--net"], process.env);
    engine.through = ["nsenter", "--net", "--target", `${network.pid}`];
    await engine.start();
  });
  after(async () => {
    await engine.stop();
    await network.end();
    // An engine that was killed has left its folder mounted on itself.
    spawnSync("umount", [`${home}/data`]);
    rmSync(home, { recursive: true });
  });
  return engine;
}

/** Starts this test file again beside a fresh engine of that kind, and ends with it. There, it returns the tests' options. */
export function moveToEngine(name) {
  const options = needsEngine(name);
  if (options.skip || process.env.ENGINE === name) return options;
  const home = mkdtempSync("/var/tmp/monkey-test.");
  const { status } = spawnSync(
    packageFile("scripts/with-engine"),
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    {
      env: { ...process.env, ENGINE: name, ENGINE_HOME: home },
      stdio: "inherit",
    },
  );
  // Podman leaves its storage mounted on itself.
  spawnSync("umount", [`${home}/data/overlay`]);
  rmSync(home, { recursive: true });
  process.exit(status ?? 1);
}
