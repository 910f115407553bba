import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test as nodeTest } from "node:test";
import { stringify } from "yaml";
import { draftOfCompose } from "../../src/app/init/compose/draft.js";
import { containerWords } from "../../src/app/init/container-command.js";
import { dataOf } from "../../src/app/init/draft.js";
import { sourceOf } from "../../src/base/schema/source.js";
import { fillCommand, fillText } from "../../src/base/template.js";
import { systemOf } from "../../src/system/load.js";
import { withEnv } from "../docker/image-cases.js";
import { needsCompose, needsDocker } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { runOwnTest } from "../support/toy.js";

const test = (name, ...rest) =>
  nodeTest(name, rest.length > 1 && rest[0].skip ? rest[0] : needsCompose(), rest.at(-1));
const BASE = { image: "app", command: "serve" };

/** As where no engine runs. The description must load. */
async function translate(services, files = {}, top = {}) {
  const folder = scratch({ "compose.yaml": stringify({ services, ...top }), ...files });
  const { entries, notes, settings } = await draftOfCompose([], folder, async () => "no engine", folder);
  const system = await systemOf(sourceOf(join(folder, "monkey.yaml"), dataOf(entries)), { set: settings });
  return {
    ...dataOf(entries),
    system,
    notes: notes.filter((note) => !note.endsWith("no engine")).join("\n"),
  };
}

test("an entry point drops the image's command, and a command keeps its entry point", () => {
  const image = { entrypoint: ["enter"], command: ["usual"] };
  const given = [
    {},
    { command: ["mine"] },
    { command: [] },
    { entrypoint: ["own"] },
    { entrypoint: [], command: ["mine"] },
  ];
  assert.deepEqual(
    given.map((one) => containerWords(one, image).join(" ")),
    ["enter usual", "enter mine", "enter", "own", "mine"],
  );
});

test("the environment comes from .env, env_file and environment, in that order", async () => {
  const app = {
    ...BASE,
    env_file: ["a.env", { path: "none.env", required: false }],
    environment: { B: "$FROM_DOT {node}", C: null, FROM_DOT: null, "a.b": "1" },
  };
  const { roles, notes, system } = await translate(
    { app },
    { ".env": "\ufeffFROM_DOT=dot\r\n", "a.env": "A=$NO_SUCH\r\nB=1\r\nC=1" },
  );
  assert.deepEqual(roles.app.env, { A: "", B: "{FROM_DOT} {{node}}", FROM_DOT: "{FROM_DOT}" });
  assert.deepEqual(system.settings, { FROM_DOT: "dot" });
  assert.equal(roles.app.start, "env a.b=1 serve");
  assert.match(notes, /"NO_SUCH" variable is not set/);
});

test("the description refers to the values of .env and env_file, and holds none of them", async () => {
  const node = (number) => ({
    image: "app:${TAG}",
    command: "serve --key $KEY",
    env_file: `db${number}.env`,
    healthcheck: { test: "ping -p${KEY}" },
  });
  const { system, ...description } = await translate(
    { db1: node(1), db2: node(2) },
    { ".env": "KEY=hush-a\nTAG=7", "db1.env": "PASS=hush-b-$KEY", "db2.env": "PASS='hush c'" },
  );
  assert.doesNotMatch(JSON.stringify(description), /hush/);
  assert.equal(description.roles.db.image, "app:7");
  const runOn = (name) => {
    const start = fillCommand(system.roles[0].start, (key) => system.settings[key] ?? name);
    return execFileSync("sh", ["-c", `serve() { echo "$PASS $2"; }; ${start}`], { encoding: "utf8" });
  };
  assert.deepEqual(["db1", "db2"].map(runOn), ["hush-b-hush-a hush-a\n", "hush c hush-a\n"]);
});

test("extends and an override file merge, each with its own relative paths", async () => {
  const base = {
    ...BASE,
    environment: ["A=1", "B=1"],
    volumes: ["./c.conf:/c:ro", "old:/data"],
    healthcheck: { test: "ok" },
  };
  const { roles } = await translate(
    {
      app: {
        extends: { file: "lib/base.yaml", service: "base" },
        environment: { B: "2" },
        volumes: ["new:/data"],
      },
    },
    {
      "lib/base.yaml": stringify({ services: { base } }),
      "lib/c.conf": "",
      "compose.override.yaml": "services: { app: { command: [other], scale: 3, working_dir: /w } }",
    },
    { volumes: { new: null } },
  );
  const enter = "mkdir -p /w && cd /w || exit; ";
  assert.deepEqual(roles.app, {
    ...{
      count: 3,
      image: "app",
      env: { A: "1", B: "2" },
      volumes: ["lib/c.conf:/c", "/data"],
      start: `${enter}other`,
    },
    signals: { ready: { run: `${enter}ok`, needsQuorum: true } },
  });
});

test("numbered services are one role, whose nodes keep what sets them apart", async () => {
  const member = (at, peers) => ({
    image: "db",
    command: ["sh", "-c", `echo db${at} "$$ID" "$$PEERS"`],
    environment: { ID: `${at}`, PEERS: peers },
    volumes: [`./${at}.conf:/conf:ro`],
    expose: ["53/udp", "5432"],
  });
  const services = { db1: member(1, "it's b"), db2: member(2, "{ip}"), db3: member(3, "$$a") };
  const { roles, aliases } = await translate(services, { "1.conf": "", "2.conf": "", "3.conf": "" });
  const { count, env, volumes, signals, start } = roles.db;
  assert.deepEqual([count, env, volumes, aliases], [3, { ID: "{index}" }, ["{index}.conf:/conf"], undefined]);
  assert.deepEqual(signals.ready, { port: 5432 });
  const outputOf = (node) =>
    `${execFileSync("sh", ["-c", fillCommand(start, () => node)], { env: { ...process.env, ID: "7" } })}`;
  assert.deepEqual(["db1", "db2", "db3"].map(outputOf), ["db1 7 it's b\n", "db2 7 {ip}\n", "db3 7 $a\n"]);
});

test("every name of a service stays a host name, whatever its role is called", async () => {
  const { roles, aliases } = await translate({
    kafka0: BASE,
    kafka1: BASE,
    S3: { ...BASE, container_name: "store", networks: { default: { aliases: ["files"] } } },
    leader: { ...BASE, links: ["S3:bucket"], depends_on: ["kafka0"] },
  });
  assert.deepEqual(aliases, {
    ...{ kafka0: "kafka-node1", kafka1: "kafka-node2", leader: "leader-node" },
    ...{ S3: "s3-node", store: "s3-node", files: "s3-node", bucket: "s3-node" },
  });
  assert.deepEqual(roles["leader-node"].after, ["kafka-node", "s3-node"]);
});

test("a node never gets to write to the user's files, and what is left behind is named", async () => {
  const app = {
    ...BASE,
    volumes: ["./src:/app", "./none:/data", "./key:/key", "/dev/null:/sink", "both:/both"],
    secrets: ["key", "vault"],
    ...{
      user: "1000",
      cap_add: ["NET_ADMIN", "SYS_TIME"],
      deploy: { resources: { limits: { cpus: "1" } } },
      stop_grace_period: "1m30s",
      networks: ["back"],
    },
  };
  const { roles, notes, timeout } = await translate(
    { app, debug: { ...BASE, profiles: ["debug"] }, other: { ...BASE, volumes: ["both:/both"] } },
    { "src/main.py": "", key: "" },
    {
      secrets: { key: { file: "key" }, vault: { external: true } },
      volumes: { both: null },
      networks: { back: null },
    },
  );
  assert.deepEqual(roles.app.volumes, [
    "src:/app:rw",
    "/data",
    "key:/key:rw",
    "/both",
    "key:/run/secrets/key",
  ]);
  assert.deepEqual([Object.keys(roles), timeout], [["app", "other"], { stop: "90s" }]);
  assert.deepEqual([roles.app.netAdmin, roles.other.netAdmin], [true, undefined]);
  const named = ["debug: left out", "cap_add.SYS_TIME, user, deploy.resources", "secrets.vault"];
  for (const text of [...named, "/key is a copy", "bind at /sink", "volume both", "separate networks"])
    assert.ok(notes.includes(text), `${text} in ${notes}`);
});

test("a project that Compose refuses, or that has nothing to run, is refused with the cause", async () => {
  const cases = [
    ["services:\n  a:\n    image: $\x7bNO_SUCH:?name one}", /services\.a\.image.*NO_SUCH.*name one/],
    [
      "services:\n  a:\n    image: x\n    depends_on: [bb]\n  b: { image: x }",
      /"a" depends on undefined service "bb"/,
    ],
    ["services:\n  a: { extends: b }\n  b: { extends: a }", /Circular reference/],
    ['services:\n  a:\n    image: x\n    command: "it\'s"', /command/],
    ["services:\n  a:\n    command: x", /"a" has neither an image nor a build/],
    ["services:\n  a: { image: x, env_file: no.env }", /no\.env/],
    ["services:\n  a: { build: . }", /service a cannot be built, as .*Dockerfile does not exist/],
    ["services:\n  a: { build: { dockerfile_inline: FROM x } }", /its Dockerfile is not a file/],
    ["x-a: &a [*a]\nservices: {}", /^Compose cannot read the project: \S/],
    ["services: {}", /has no service/],
    ["", /empty/],
  ];
  for (const [text, message] of cases)
    await assert.rejects(translate({}, { "compose.yaml": text }), { name: "UsageError", message });
});

test("without Compose, init says how to get it and writes nothing", async () => {
  const cwd = scratch({ "compose.yaml": stringify({ services: { app: BASE } }) });
  const run = await monkey(2, ["init"], { cwd, env: { PATH: "/none" } });
  assert.match(run.stderr, /needs Docker Compose 2 or later.*\n.*Install/);
  assert.deepEqual(readdirSync(cwd), ["compose.yaml"]);
});

test("include, COMPOSE_FILE, name, tags and backslashes mean what they do to Compose", async () => {
  const a = {
    image: "app",
    command: "base",
    environment: { GONE: "1", SEED: "${COMPOSE_PROJECT_NAME}-b-2" },
  };
  const { roles, name, aliases, settings, system, notes } = await translate(
    { a },
    {
      ".env": "COMPOSE_PATH_SEPARATOR=,\nCOMPOSE_FILE=compose.yaml,prod.yaml",
      "prod.yaml": `services:\n  a:\n    command: sh -c "printf 'x\\ny' $$HOME"\n    environment: { GONE: !reset null }`,
      "more/other.yaml": "services: { b: { image: app, command: go $TOKEN, scale: 2 } }",
      "more/.env": "TOKEN=hush",
    },
    { name: "shop", include: ["more/other.yaml"] },
  );
  assert.deepEqual([name, roles.a.env, aliases["shop-b-2"], notes], ["shop", { SEED: "shop-b-2" }, "b2", ""]);
  assert.equal(`${execFileSync("sh", ["-c", roles.a.start])}`, "x\ny");
  assert.deepEqual(
    [roles.b.start, settings, system.settings],
    ["go '{TOKEN}'", { TOKEN: { variable: "TOKEN", file: "more/.env" } }, { TOKEN: "hush" }],
  );
});

test("no secret is written out, even where a variable is also a port, is split, or names a file", async () => {
  const app = {
    image: "app",
    command: "serve $PORT $FLAGS",
    entrypoint: "enter $API_KEY",
    environment: ["URL=db://1:${PASSWORD}@1", "ONE=${ONE}"],
    env_file: "${STAGE}.env",
    ports: ["${PORT}:80"],
    volumes: ["${DATA:-./data}:/data"],
  };
  const { system, ...description } = await translate(
    { app },
    {
      ".env": "PORT=8\nFLAGS=-a -b\nAPI_KEY=hush hush\nPASSWORD='hush$1'\nONE=1\nSTAGE=prod",
      "prod.env": "SALT=hush",
    },
  );
  assert.doesNotMatch(JSON.stringify(description), /hush/);
  assert.equal(description.roles.app.start, "enter '{API_KEY}' serve 8 -a -b");
  assert.deepEqual(description.roles.app.env, { URL: "db://1:{PASSWORD}@1", ONE: "{ONE}", SALT: "{SALT}" });
  assert.equal(system.settings.PASSWORD, "hush$1");
  assert.match(description.notes, /the value of FLAGS is now in the description/);
  assert.match(description.notes, /check what the setting for API_KEY gives/);
});

test("a secret that only Compose reads rightly is still not written out", async () => {
  const app = {
    ...BASE,
    env_file: [{ path: "raw.env", format: "raw" }],
    environment: { TEST_PASSWORD: "pla$$in" },
  };
  const { system, ...description } = await translate({ app }, { "raw.env": "URL=db://:hush$y@db" });
  assert.deepEqual(description.roles.app.env, { URL: "{URL}", TEST_PASSWORD: "pla$in" });
  assert.deepEqual(description.settings, { URL: { variable: "URL" } });
  assert.match(description.notes, /the value of URL may be secret, so it is left out/);
});

test("a variable keeps its own value in each included project, wherever that comes from", async () => {
  const project = (name) =>
    stringify({
      services: {
        [name]: { ...BASE, environment: { A: "<${DOCKER_DB_URL}>", B: "${LEVEL:-info}${DEBUG:+!}" } },
      },
    });
  const far = scratch({ "compose.yaml": project("far"), ".env": "DOCKER_DB_URL=hush-far" });
  const { system, ...description } = await translate(
    {},
    {
      "x/compose.yaml": project("x"),
      "x/.env": "DOCKER_DB_URL=hush-x",
      "y.yaml": project("y"),
      "y.env": "DOCKER_DB_URL=hush-y",
    },
    { include: ["x/compose.yaml", { path: "y.yaml", env_file: "y.env" }, join(far, "compose.yaml")] },
  );
  assert.doesNotMatch(JSON.stringify(description), /hush/);
  for (const { name, env } of system.roles)
    assert.deepEqual([fillText(env.A, (key) => system.settings[key]), env.B], [`<hush-${name}>`, "info"]);
  assert.deepEqual(
    Object.values(description.settings).map(({ file }) => file),
    [undefined, "x/.env", "y.env"],
  );
});

test("as in Compose, the shell has the last word over .env, but not over an env_file", async () => {
  const app = { ...BASE, env_file: "a.env", environment: ["MODE=${MODE}"] };
  const { system, notes, ...description } = await translate(
    { app },
    { ".env": "MODE=filed", "a.env": "OWN=filed" },
  );
  const later = await withEnv({ MODE: "typed", OWN: "typed" }, () =>
    systemOf(sourceOf(system.file, description)),
  );
  assert.deepEqual(later.settings, { MODE: "typed", OWN: "filed" });
});

test("a file beside the project that cannot be read is no obstacle", async () => {
  const folder = scratch({ "compose.yaml": stringify({ services: { app: BASE } }) });
  symlinkSync(".", join(folder, "other.yaml"));
  const { entries } = await draftOfCompose([], folder, async () => "no engine", folder);
  assert.equal(dataOf(entries).roles.app.start, "serve");
});

test("services that name the image which one of them builds are one role, built anew", async () => {
  const db = { image: "mine:latest", command: "serve" };
  const { roles } = await translate(
    { db1: { ...db, image: "mine", build: "." }, db2: db, db3: db },
    { Dockerfile: "" },
  );
  assert.deepEqual(
    [Object.keys(roles), roles.db.count, roles.db.image],
    [["db"], 3, { dockerfile: "Dockerfile", context: "." }],
  );
});

test("a build keeps its target, arguments, platform and secrets, and an image its platform", async () => {
  const build = {
    context: "src",
    target: "server",
    args: ["TOKEN", "PLAIN={x}"],
    secrets: ["key", "npm"],
    additional_contexts: { more: "./more" },
  };
  const { roles, system } = await translate(
    { app: { build, platform: "linux/arm64", command: "serve" }, db: { ...BASE, platform: "linux/amd64" } },
    { "src/Dockerfile": "", ".env": "TOKEN=hush", key: "" },
    { secrets: { key: { file: "key" }, npm: { environment: "TOKEN" } } },
  );
  assert.deepEqual(roles.app.image, {
    ...{ dockerfile: "src/Dockerfile", context: "src", target: "server", platform: "linux/arm64" },
    args: { TOKEN: "{TOKEN}", PLAIN: "{{x}}" },
    secrets: { npm: "{TOKEN}" },
    flags: ["--secret=id=key,src=./../key", "--build-context=more=./../more"],
  });
  assert.deepEqual(
    system.roles.map(({ image }) => image.args ?? image),
    [
      { TOKEN: "hush", PLAIN: "{x}" },
      { name: "app", platform: "linux/amd64" },
    ],
  );
});

test("a service that runs to its end is the setup, and one that stays up is not", async () => {
  const dbs = { db1: BASE, db2: { ...BASE, depends_on: ["db1"], restart: "no" }, db3: BASE };
  const job = { image: "app", command: "form", depends_on: Object.keys(dbs) };
  const setupOf = async (services) => {
    const { setup, roles } = await translate({ ...dbs, ...services });
    return [setup, Object.keys(roles).join()];
  };
  for (const services of [
    { once: { ...job, restart: "no" } },
    { "cluster-init": job },
    { db_setup: { ...job, restart: "on-failure" } },
  ])
    assert.deepEqual(await setupOf(services), [{ run: "form", waitFor: "ready" }, "db"]);
  for (const web of [job, { ...job, restart: "no", expose: ["80"] }])
    assert.deepEqual(await setupOf({ web }), [undefined, "db,web"]);
  assert.deepEqual(await setupOf({ informer: job, seeder: { ...job, restart: "always" } }), [
    undefined,
    "db,informer,seeder",
  ]);
  const checked = { ...BASE, healthcheck: { test: "formed" }, scale: 3 };
  const done = { condition: "service_completed_successfully" };
  const { setup, roles } = await translate({
    db: checked,
    add: {
      image: "tools",
      command: "add",
      environment: { A: "1" },
      depends_on: { form: done, db: { condition: "service_healthy" } },
    },
    form: { ...job, depends_on: ["db"] },
    web: { ...BASE, depends_on: { add: done } },
  });
  assert.deepEqual(setup, [
    { run: "form", waitFor: "start" },
    { run: "add", waitFor: "ready", image: "tools", env: { A: "1" } },
  ]);
  assert.deepEqual(roles.web.after, ["setup"]);
});

test("a container may add an address only with netAdmin", await needsDocker(), async () => {
  const keys = { nodes: 1, quorum: "none", image: "fuzzy-monkey/sidecar" };
  const body = (status) =>
    `if ((await n.exec("ip address add 192.0.2.1/32 dev eth0")).status !== ${status}) throw new Error("not ${status}");`;
  await runOwnTest(0, body(0), { keys: { ...keys, netAdmin: true } });
  await runOwnTest(0, body(2), { keys });
});

test("an image gives its own command", await needsDocker(), async () => {
  const dockerfile = 'FROM scratch\nENTRYPOINT ["enter", "{it}"]\nCMD ["usual"]\nHEALTHCHECK CMD well\n';
  const cwd = scratch({
    Dockerfile: dockerfile,
    "compose.yaml": "services: { a: { build: . }, b: { build: ., command: mine } }",
  });
  await monkey(0, ["init"], { cwd });
  assert.match(
    readFileSync(join(cwd, "monkey.yaml"), "utf8"),
    /start: enter '\{\{it\}\}' usual\n.*\n.*run: well[\s\S]*' mine\n/,
  );
  await monkey(
    0,
    ["init", "i.yaml", "--image", "fuzzy-monkey/redis", "--", "redis-server", "--port", "{port}"],
    { cwd },
  );
  assert.match(
    readFileSync(join(cwd, "i.yaml"), "utf8"),
    /image: fuzzy-monkey\/redis\nstart: redis-server --port \{port\}\n/,
  );
});
