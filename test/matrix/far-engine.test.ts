// One real engine on a machine that sees none of the controller's files, and whose containers have no route back.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { connectEngine, MAX_CALLS_AT_ONCE } from "../../src/backends/docker/engine/engine.js";
import { createNetwork } from "../../src/backends/docker/network.js";
import { engineAddresses } from "../../src/backends/docker/reach/address.js";
import { allPids, procFile } from "../../src/base/proc.js";
import { certificates, farSshd } from "../docker/credentials.js";
import { recovers, startTwoTests } from "../night/mishap.js";
import { needsOwnEngine, needsProgram } from "../support/available.js";
import { cable, farMachine, namespace } from "../support/far-machine.js";
import { docker, provide } from "../support/images.js";
import { allGone, monkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { testFile, toy } from "../support/toy.js";

const IMAGE = "fuzzy-monkey/demo";
const SERVER = `require("net").createServer((s) => s.end("hello")).listen(process.argv[2], () => console.log("ready"))`;
/** Needs `{here}`, both outputs, /dev/log, `{syslog}`, a dialled connection and a restart. */
const EVERY_PATH = `
  const [greeting] = await (await n.dial()).toArray();
  if (String(greeting) !== "hello") throw new Error("no greeting");
  await log.expect(["^ready", "^by stderr", "^by socket", "^by tcp"], async () => {
    await (await n.crash()).undo();
  });`;
const START =
  "echo by stderr >&2; logger by socket; a={syslog}; logger -T -n ${a%:*} -P ${a#*:} by tcp; exec node {here}/server.cjs {port}";

describe("an engine on another machine", { skip: needsOwnEngine().skip || needsProgram("sshd").skip }, () => {
  let [far, near, tls, sshd] = [];
  const overTls = (folder = tls.folder) => ({
    DOCKER_HOST: `tcp://${far.ip}`,
    DOCKER_TLS_VERIFY: "1",
    DOCKER_CERT_PATH: folder,
  });
  const overSsh = (host) => ({ ...sshd.env, DOCKER_HOST: `ssh://root@${host}` });
  const play = async (status, env, through = near.through) => {
    const cwd = toy(
      { nodes: 1, quorum: "none", image: IMAGE, start: START },
      { "server.cjs": SERVER, ...testFile(EVERY_PATH) },
    );
    const run = await monkey(status, ["run", "--sequence", "mine", "--iterations", "1"], {
      cwd,
      env,
      through,
    });
    assert.deepEqual(await far.leftovers(), []);
    return run;
  };
  const start = (env, more) => startTwoTests({ keys: { image: IMAGE }, env, through: near.through, ...more });
  before(async () => {
    [far, near] = await Promise.all([farMachine(), namespace()]);
    cable(far, near);
    tls = certificates(join(far.home, "tls"), far.ip);
    const keys = [`--tlscacert=${tls.ca}`, `--tlscert=${tls.cert}`, `--tlskey=${tls.key}`];
    await far.start([`--host=tcp://${far.ip}:2376`, "--tlsverify", ...keys]);
    sshd = await farSshd(far);
    process.env.DOCKER_HOST = far.url;
    process.env.DOCKER_CONFIG = scratch();
  });
  after(() => sshd.end().then(() => Promise.all([far.end(), near.end()])));

  it("is reached through the current context, with the certificates stored in it", async () => {
    const env = { DOCKER_HOST: "", DOCKER_CONFIG: scratch() };
    const docker = (...args) =>
      execFileSync("docker", args, { env: { ...process.env, ...env }, stdio: "pipe" });
    docker(
      "context",
      "create",
      "far",
      "--docker",
      `host=tcp://${far.ip}:2376,ca=${tls.ca},cert=${tls.cert},key=${tls.key}`,
    );
    docker("context", "use", "far");
    assert.match((await play(0, env)).stdout, /the engine at far \(tcp:.*so they are relayed/);
  });

  it("gives a node copies of the files and folders that it cannot mount", async () => {
    const keys = {
      ...{ nodes: 1, quorum: "none", image: IMAGE, signals: { ready: "^one two$" } },
      volumes: ["{node}.conf:/etc/app/main.conf", "more:/opt/more"],
      start: "echo $(cat /etc/app/main.conf /opt/more/deep/file); exec sleep 1000",
    };
    const cwd = toy(keys, { "n1.conf": "one\n", "more/deep/file": "two\n", ...testFile("") });
    const args = ["run", "--sequence", "mine", "--iterations", "1"];
    await monkey(0, args, { cwd, env: overTls(), through: near.through });
    assert.deepEqual(await far.leftovers(), []);
  });

  it("is not trusted with a certificate of another authority", async () => {
    const run = await play(3, overTls(certificates(join(scratch(), "other"), far.ip).folder));
    assert.match(run.stderr, /no Docker engine answers at tcp:\S+ \(.*certificate/);
  });

  it("is reached over ssh, with one login to ask for its socket and one for all else", async () => {
    const before = sshd.logins();
    await play(0, overSsh("far"));
    assert.equal(sshd.logins() - before, 2);
  });

  it("is reached over ssh where nothing may be forwarded", async () => {
    await play(0, overSsh("strict"));
  });

  it("is not trusted over ssh with an unknown host key", async () => {
    assert.match(
      (await play(3, overSsh("stranger"))).stderr,
      /no Docker engine answers at ssh:.*Host key verification failed/,
    );
  });

  it("is logged in to again when its ssh dies, and is cleared over ssh after kill -9", async () => {
    const tunnelOf = ({ tmp }) =>
      allPids().find(
        (pid) => procFile(pid, "comm") === "ssh\n" && procFile(pid, "cmdline").includes(`${tmp}/`),
      );
    const cut = await start(overSsh("far"));
    process.kill(tunnelOf(cut), "SIGKILL");
    await recovers(cut, /the relay|lost the Docker engine|stopped answering/);
    const killed = await start(overSsh("far"));
    killed.child.kill("SIGKILL");
    await allGone(killed);
    assert.deepEqual(await far.leftovers(), []);
  });

  it("tells a container that was stopped from outside from a crash, although the clocks differ by an hour", async () => {
    const library = readdirSync("/usr/lib")
      .map((name) => `/usr/lib/${name}/faketime/libfaketimeMT.so.1`)
      .find(existsSync);
    assert.ok(library, "libfaketime is not installed");
    const clock = {
      LD_PRELOAD: library,
      FAKETIME: "+1h",
      FAKETIME_DONT_FAKE_MONOTONIC: "1",
      FAKETIME_DISABLE_SHM: "1",
    };
    const run = await start({ ...overTls(), ...clock });
    await far.docker.getContainer(`${run.journal[0].run}-n2`).kill();
    await recovers(run, /the container of n2 was stopped or removed from outside/);
  });

  it("on the controller's own network, gets copies of the files that it cannot see", async () => {
    assert.doesNotMatch((await play(0, {}, far.through)).stdout, /relayed/);
  });

  it("on the controller's own network, is relayed past a firewall", async (t) => {
    const rule = ["INPUT", "-i", "br+", "-j", "DROP"];
    far.run("iptables", "-I", ...rule);
    t.after(() => far.run("iptables", "-D", ...rule));
    assert.match((await play(0, {}, far.through)).stdout, /so they are relayed/);
  });

  it("lets no packet of a node past its own machine, where another container's get out", async (t) => {
    const listener = spawn(near.through[0], [
      ...near.through.slice(1),
      "socat",
      "-u",
      `UDP4-RECV:9,bind=${near.ip}`,
      "-",
    ]);
    t.after(() => listener.kill());
    let heard = "";
    listener.stdout.on("data", (text) => {
      heard += text;
    });
    const send = (word) => `bash -c 'echo ${word} >/dev/udp/${near.ip}/9'`;
    const sidecar = await provide("fuzzy-monkey/sidecar");
    const getsOut = (word) =>
      until(() => {
        docker("run", "--rm", sidecar, "sh", "-c", send(word));
        return heard.includes(word);
      }, word);
    await getsOut("before");
    const cwd = toy(
      { nodes: 1, quorum: "none", image: IMAGE, start: `${send("node")} && echo ready; exec sleep 1000` },
      testFile(""),
    );
    await monkey(0, ["run", "--sequence", "mine", "--iterations", "1"], {
      cwd,
      env: overTls(),
      through: near.through,
    });
    await getsOut("after");
    assert.doesNotMatch(heard, /node/);
  });

  it("is not put into a Swarm", async () => {
    const run = await play(3, { ...sshd.env, FUZZY_MONKEY_ENGINES: `${far.url},ssh://far` });
    assert.match(run.stderr, /FUZZY_MONKEY_ENGINES: unix:\S+ is in no Swarm/);
    assert.equal((await far.docker.info()).Swarm.LocalNodeState, "inactive");
  });

  it("gives each of many runs that start together a subnet of its own", async () => {
    const names = Array.from({ length: 8 }, (_, at) => `together${at}`);
    await Promise.all(
      names.map((name) => createNetwork([{ docker: far.docker, traits: { BuildahVersion: "" } }], name, {})),
    );
    const networks = await Promise.all(names.map((name) => far.docker.getNetwork(name).inspect()));
    assert.equal(new Set(networks.map(({ IPAM }) => IPAM.Config[0].Subnet)).size, names.length);
  });

  it("gets only so many calls at once from all the clients in a process, and its pulse is felt past them", async (t) => {
    // A call under way holds a connection, so this counts them on their way to the engine, and holds them up.
    const [path, held] = [join(scratch(), "s"), []];
    let isHolding = true;
    const counter = createServer((socket) =>
      socket.once("data", (request) => {
        const pass = () => socket.pipe(connect(new URL(far.url).pathname)).pipe(socket);
        socket.pause().unshift(request);
        if (isHolding && !request.includes("_ping")) held.push(pass);
        else pass();
      }),
    );
    await once(counter.listen(path), "listening");
    const [address] = engineAddresses({ DOCKER_HOST: `unix://${path}` });
    const clients = [await connectEngine(address), await connectEngine(address)];
    const hangUp = () => clients.map((client) => client.hangUp());
    t.after(() => hangUp() && counter.close());
    hangUp();
    const calls = clients.flatMap((client) => Array.from({ length: 15 }, () => client.listVolumes()));
    await until(() => held.length >= MAX_CALLS_AT_ONCE, "the first calls");
    await clients[0].checkAlive();
    assert.equal(held.length, MAX_CALLS_AT_ONCE);
    isHolding = false;
    for (const pass of held) pass();
    assert.equal((await Promise.all(calls)).length, 30);
  });
});
