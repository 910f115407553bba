// What must hold of building and pulling on every engine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { needsProgram } from "../support/available.js";
import { docker, provide } from "../support/images.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { toy } from "../support/toy.js";
import { LOGIN, REGISTRY, startRegistry } from "./registry.js";

export async function withEnv(env, work) {
  const before = process.env;
  const saved = { ...before };
  Object.assign(before, env);
  try {
    return await work();
  } finally {
    for (const key of Object.keys(env)) delete before[key];
    Object.assign(before, saved);
  }
}

/** Builds a Dockerfile in which BASE is a Debian image, and returns what the new image prints. */
export async function outputOf(dockerfile, files = {}, build = {}, env = {}) {
  const base = await provide("fuzzy-monkey/sidecar");
  const context = scratch({ Dockerfile: dockerfile.replaceAll("BASE", base), ...files });
  const tag = await withEnv(env, () =>
    provide({ dockerfile: join(context, "Dockerfile"), context, ...build }),
  );
  // Podman with runc takes the default, 0, for a limit.
  return docker("run", "--rm", "--network=none", "--pids-limit=100", tag);
}

export const LISTING = "FROM BASE\nCOPY . /app\nWORKDIR /app\nCMD find . -type f | sort | xargs\n";

/** With any builder that the user's command line has. */
export function plainBuilds(env = {}) {
  it("builds the target, with its arguments", async () => {
    const stages =
      'FROM BASE AS server\nARG WORD\nENV WORD=$WORD\nCMD echo "$WORD"\nFROM BASE AS checks\nCMD echo checks\n';
    assert.equal(
      await outputOf(stages, {}, { target: "server", args: { WORD: "a $b, 'c'" } }, env),
      "a $b, 'c'",
    );
    assert.equal(await outputOf(stages, {}, {}, env), "checks");
  });

  it("leaves out what .dockerignore excludes at any depth, even the Dockerfile", async () => {
    const ignore =
      "\ufeffconf/secret.env\r\napi/cache\r\n**/*.key\r\n!keep.key\r\nDockerfile\r\n.dockerignore\r\n";
    const names = ["conf/secret.env", "conf/plain", "api/cache/x.js", "a/b/c.key", "keep.key"];
    const files = { ".dockerignore": ignore, ...Object.fromEntries(names.map((name) => [name, "x"])) };
    assert.equal(await outputOf(LISTING, files, {}, env), "./conf/plain ./keep.key");
  });

  it("gives init the image's health check", async () => {
    const context = scratch({ Dockerfile: 'FROM scratch\nCMD ["serve"]\nHEALTHCHECK CMD well\n' });
    const tag = await provide({ context, dockerfile: join(context, "Dockerfile") });
    const { cwd } = await monkey(0, ["init", "--image", tag]);
    assert.match(readFileSync(join(cwd, "monkey.yaml"), "utf8"), /ready: \{ run: well \}/);
  });

  it("shows why a build failed", async () => {
    await assert.rejects(outputOf("FROM BASE\nRUN echo no $((6 * 7)) compiler && false\n", {}, {}, env), {
      name: "HarnessError",
      message: /could not build[\s\S]*no 42 compiler/,
    });
  });
}

/** With BuildKit or Buildah. */
export function modernBuilds() {
  it("builds here-documents, mounts, modes, secrets and the platform's arguments", async () => {
    const dockerfile = `FROM --platform=$BUILDPLATFORM BASE
ARG TARGETOS
COPY --chmod=755 go.sh /go.sh
RUN --mount=type=cache,target=/cache --mount=type=secret,id=token --mount=type=secret,id=word cat /run/secrets/* | wc -c >/made
RUN <<END
echo $TARGETOS >>/made
END
CMD ["/go.sh"]
`;
    const files = { "go.sh": "#!/bin/sh\nxargs </made\n", token: "12345" };
    const build = {
      flags: ["--secret=id=token,src=token"],
      secrets: { word: "678" },
      platform: `linux/${process.arch.replace("x64", "amd64")}`,
    };
    assert.equal(await outputOf(dockerfile, files, build), "8 linux");
  });

  it("applies a Dockerfile's own ignore file", async () => {
    const files = { "Dockerfile.dockerignore": "Dockerfile*\nsecret\n", secret: "x", plain: "x" };
    assert.equal(await outputOf(LISTING, files), "./plain");
  });
}

export function pulls() {
  it(
    "pulls from a private registry with a login or a credential helper, and says what is missing without",
    needsProgram("docker-registry"),
    async (t) => {
      t.after(await startRegistry());
      const name = `${REGISTRY}/private:1`;
      const auth = btoa(`${LOGIN.Username}:${LOGIN.Secret}`);
      const configured = (config) => ({ DOCKER_CONFIG: scratch({ "config.json": JSON.stringify(config) }) });
      const helpers = scratch({
        "docker-credential-toy": `#!/bin/sh\n[ $1 = list ] && echo '{"${REGISTRY}":"monkey"}' || echo '${JSON.stringify(LOGIN)}'\n`,
      });
      chmodSync(join(helpers, "docker-credential-toy"), 0o755);
      const loggedIn = configured({ auths: { [REGISTRY]: { auth } } });
      const helped = {
        ...configured({ credHelpers: { [REGISTRY]: "toy" } }),
        PATH: `${helpers}:${process.env.PATH}`,
      };
      const archive = execFileSync("tar", ["-cC", scratch({ unique: randomUUID() }), "."]);
      execFileSync("docker", ["import", "-", name], { input: archive });
      await withEnv(loggedIn, () => docker("push", name));
      for (const env of [loggedIn, helped]) {
        docker("rmi", name);
        const said = [];
        assert.equal(await withEnv(env, () => provide(name, said)), name);
        assert.match(said.join("\n"), /^pulling the image .*\npulling \S+: (?:1 of 1 layers|layer 1)/);
      }
      docker("rmi", name);
      const run = await monkey(3, ["run"], { cwd: toy({ image: name }), env: configured({}) });
      assert.match(
        run.stderr,
        /is not on the engine\. Check its name, and log in to its registry with \w+ login/,
      );
      await assert.rejects(
        withEnv({ ...loggedIn, PATH: "/none" }, () => provide(name)),
        /If it is private, install the docker command/,
      );
    },
  );
}
