import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { connectEngine } from "../../src/backends/docker/engine/engine.js";
import { engineAddresses } from "../../src/backends/docker/reach/address.js";
import { packageFile } from "../../src/base/package-files.js";
import { hold } from "./engine.js";

/** A network namespace, and the means to run commands in it. With `hidden`, also a mount namespace without those folders. */
export async function namespace(hidden = []) {
  const kinds = hidden.length > 0 ? ["--net", "--mount"] : ["--net"];
  const { pid, end } = await hold("unshare", kinds, process.env);
  const enter = ["nsenter", ...kinds, "--target", `${pid}`];
  const run = (program, ...args) =>
    execFileSync(enter[0], [...enter.slice(1), program, ...args], { encoding: "utf8", stdio: "pipe" });
  run("ip", "link", "set", "lo", "up");
  for (const folder of hidden) run("mount", "-t", "tmpfs", "hidden", folder);
  return { pid, end, run, enter, through: ["nsenter", "--net", "--target", `${pid}`] };
}

/** Joins two namespaces by a veth pair called `cable`, and gives each its `ip`. */
export function cable(one, other) {
  one.run("ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", `${other.pid}`);
  for (const [at, end] of [one, other].entries()) {
    end.ip = `192.0.2.${at + 1}`;
    end.run("ip", "address", "add", `${end.ip}/24`, "dev", "cable");
    end.run("ip", "link", "set", "cable", "up");
  }
}

/**
 * Another machine, as far as an engine on it can tell. It has no route to the tests, and sees neither the package
 * nor their temporary files. Only its `home`, with the engine's socket, is shared.
 */
export async function farMachine() {
  const home = mkdtempSync("/var/tmp/monkey-test.");
  const temporary = home.startsWith(`${tmpdir()}/`) ? [] : [tmpdir()];
  const space = await namespace([packageFile(), ...temporary, "/run"]);
  const url = `unix://${home}/engine.sock`;
  copyFileSync(packageFile("scripts/with-engine"), `${home}/with-engine`);
  let running;
  const machine = {
    ...space,
    home,
    url,
    async start(flags = []) {
      const env = {
        ...process.env,
        WITH_ENGINE_INSIDE: "1",
        ENGINE_HOME: home,
        ENGINE_FLAGS: flags.join(" "),
      };
      running = await hold(space.enter[0], [...space.enter.slice(1), `${home}/with-engine`], env);
      machine.docker = await connectEngine(engineAddresses({ DOCKER_HOST: url })[0]);
    },
    stop: () => running?.end(),
    signal: (name) => process.kill(Number(readFileSync(`${home}/engine.pid`, "utf8")), name),
    /** All that the engine holds for any run. */
    async leftovers() {
      const [{ docker }, filters] = [machine, { label: ["fuzzy-monkey.run"] }];
      return [
        ...(await docker.listContainers({ all: true, filters })).flatMap(({ Names }) => Names),
        ...((await docker.listVolumes({ filters })).Volumes ?? []).map(({ Name }) => `volume ${Name}`),
        ...(await docker.listNetworks({ filters })).map(({ Name }) => `network ${Name}`),
      ];
    },
    async end() {
      await machine.stop();
      await space.end();
      rmSync(home, { recursive: true });
    },
  };
  return machine;
}

/** Two far machines whose engines form a Swarm, the manager first. */
export async function farSwarm() {
  const machines = await Promise.all([farMachine(), farMachine()]);
  const [manager, worker] = machines;
  cable(manager, worker);
  await Promise.all(machines.map((machine) => machine.start()));
  const addressOf = ({ ip }) => ({ ListenAddr: `${ip}:2377`, AdvertiseAddr: ip });
  await manager.docker.swarmInit(addressOf(manager));
  const JoinToken = (await manager.docker.swarmInspect()).JoinTokens.Worker;
  await worker.docker.swarmJoin({ ...addressOf(worker), JoinToken, RemoteAddrs: [`${manager.ip}:2377`] });
  return machines;
}
