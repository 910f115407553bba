import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it, test } from "node:test";
import fc from "fast-check";
import { engineAddresses } from "../../src/backends/docker/reach/address.js";
import { parseEndpoint } from "../../src/backends/docker/reach/endpoint.js";
import { UsageError } from "../../src/base/errors.js";
import { needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { toy } from "../support/toy.js";

const SEEDED = { seed: 12, numRuns: 500 };
const endpointsOf = (env) =>
  engineAddresses({ DOCKER_CONFIG: scratch(), ...env }).map(({ endpoint }) => endpoint);

test("an engine's URL gives back the parts that it was written from", () => {
  const host = fc.oneof(fc.domain(), fc.ipV4(), fc.ipV6());
  const optional = (part) => fc.option(part, { nil: undefined });
  const parts = fc.record({
    host,
    port: optional(fc.integer({ min: 1, max: 65_535 })),
    user: optional(fc.stringMatching(/^[a-z][\w.@-]{0,9}$/)),
    socket: optional(fc.stringMatching(/^(\/\w{1,5}){1,3}$/)),
  });
  const property = fc.property(parts, ({ host, port, user, socket }) => {
    const authority = (host.includes(":") ? `[${host}]` : host) + (port ? `:${port}` : "");
    const ssh = `ssh://${user ? `${user}@` : ""}${authority}${socket ?? ""}`;
    assert.deepEqual(parseEndpoint(ssh, "here"), { way: "ssh", host, port, user, socket });
    for (const url of [authority, `tcp://${authority}`])
      assert.deepEqual(parseEndpoint(url, "here"), { way: "tcp", host, port: port ?? 2375, tls: undefined });
  });
  fc.assert(property, SEEDED);
});

test("any other text is a usage error that names its place, and no host reads as an option of ssh", () => {
  const pieces = fc.constantFrom(
    "ssh://",
    "tcp://",
    "unix://",
    "-o",
    "a",
    ":",
    "@",
    "/",
    "[",
    "]",
    "9",
    " ",
    "\n",
  );
  const property = fc.property(fc.array(pieces), (all) => {
    let endpoint;
    try {
      endpoint = parseEndpoint(all.join(""), "the place");
    } catch (error) {
      return error instanceof UsageError && error.message.startsWith("the place: ");
    }
    return endpoint.way === "socket" || /^[\w:][\w:.-]*$/.test(endpoint.host);
  });
  fc.assert(property, SEEDED);
  for (const url of ["http://a", "tcp://a:99999", "unix://", "ssh://", "ssh://-oProxyCommand=x"])
    assert.throws(() => parseEndpoint(url, "X"), /X: ".*" is not an engine's URL/);
  assert.throws(
    () => parseEndpoint("ssh://me:hunter2@a", "X"),
    ({ message }) => /cannot hold a password/.test(message) && !message.includes("hunter2"),
  );
});

test("TLS is chosen as by Docker's command line", () => {
  const DOCKER_HOST = "tcp://a";
  assert.deepEqual(
    [
      { DOCKER_HOST, DOCKER_CERT_PATH: "/c" },
      { DOCKER_HOST, DOCKER_CERT_PATH: "/c", DOCKER_TLS: "1" },
      { DOCKER_HOST, DOCKER_CONFIG: "/d", DOCKER_TLS_VERIFY: "yes" },
    ].flatMap(endpointsOf),
    [
      { way: "tcp", host: "a", port: 2375, tls: undefined },
      { way: "tcp", host: "a", port: 2376, tls: { folder: "/c", verifies: false } },
      { way: "tcp", host: "a", port: 2376, tls: { folder: "/d", verifies: true } },
    ],
  );
});

describe("contexts that docker has stored", needsProgram("docker"), () => {
  const stored = () => {
    const DOCKER_CONFIG = scratch();
    const docker = (env, ...args) =>
      execFileSync("docker", args, { env: { PATH: process.env.PATH, DOCKER_CONFIG, ...env }, stdio: "pipe" });
    for (const name of ["one", "two"])
      docker({}, "context", "create", name, "--docker", `host=unix:///${name}`);
    docker({}, "context", "use", "one");
    return { DOCKER_CONFIG, docker };
  };

  it("give way to the environment just as they do for docker", () => {
    const { DOCKER_CONFIG, docker } = stored();
    const [context, host] = [{ DOCKER_CONTEXT: "two" }, { DOCKER_HOST: "unix:///three" }];
    for (const [env, path] of [
      [{}, "/one"],
      [context, "/two"],
      [{ ...context, ...host }, "/three"],
    ]) {
      const theirs = docker(env, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}");
      assert.deepEqual(
        [endpointsOf({ DOCKER_CONFIG, ...env })[0].path, `${theirs}`],
        [path, `unix://${path}\n`],
      );
    }
  });

  it("can be listed beside URLs", () => {
    const env = { DOCKER_CONFIG: stored().DOCKER_CONFIG, DOCKER_HOST: "unix:///three" };
    assert.deepEqual(
      engineAddresses({ ...env, FUZZY_MONKEY_ENGINES: "two, default,ssh://far" }).map(({ flags }) =>
        flags.join(" "),
      ),
      ["--context two", "--host unix:///three", "--host ssh://far"],
    );
  });
});

test("a broken configuration is named, and never quoted", () => {
  const broken = (text) => () => engineAddresses({ DOCKER_CONFIG: scratch({ "config.json": text }) });
  assert.throws(broken("{ secret"), /config\.json: it is not JSON$/);
  assert.throws(broken('{ "currentContext": 5 }'), /config\.json: currentContext: .*expected string/);
  assert.throws(broken('{ "currentContext": "gone" }'), /config\.json: there is no Docker context "gone"/);
  assert.throws(() => engineAddresses({ FUZZY_MONKEY_ENGINES: "," }), /FUZZY_MONKEY_ENGINES names no engine/);
});

test("a run on a context that does not exist is bad usage", async () => {
  const env = {
    DOCKER_HOST: `unix://${scratch()}/none`,
    DOCKER_CONFIG: scratch(),
    FUZZY_MONKEY_ENGINES: "nowhere",
  };
  const run = await monkey(2, ["run"], { cwd: toy({ image: "fuzzy-monkey/demo" }), env });
  assert.match(run.stderr, /FUZZY_MONKEY_ENGINES: there is no Docker context "nowhere"/);
});
