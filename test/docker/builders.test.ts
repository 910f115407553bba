// Builds where the user has no BuildKit. test/docker/new-docker.test.ts has those with it.
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { describe, it, test } from "node:test";
import fc from "fast-check";
import { modernFeatureIn } from "../../src/backends/docker/images/legacy-builder.js";
import { followProgress } from "../../src/backends/docker/images/progress.js";
import { needsDocker } from "../support/available.js";
import { docker as dockerCommand, provide } from "../support/images.js";
import { allGone, monkey, startMonkey, until } from "../support/monkey.js";
import { toy } from "../support/toy.js";
import { LISTING, outputOf, plainBuilds, pulls } from "./image-cases.js";

const [LEGACY, NO_CLIENT] = [{ DOCKER_BUILDKIT: "0" }, { PATH: "/none" }];
const docker = await needsDocker();

test("what needs BuildKit is found wherever it stands, and nothing else is", () => {
  const plain = fc.constantFrom(
    ...[
      "",
      "# RUN <<END",
      "FROM --platform=linux/amd64 a AS b",
      "COPY --from=b --chown=1 /a /b",
      "ARG TARGETED",
      "ARG TARGETARCH=arm",
      `RUN echo "use <<a" 'or <<b'`,
    ],
    ...[
      "RUN make \\\n  # why\n  --mount=x",
      "RUN echo $((1 << 2))",
      "ADD https://a.example/b.git.tar /",
      "ENV A=<<B",
    ],
  );
  const modern = fc.constantFrom(
    ...[
      "RUN <<END",
      "run cat <<-'END' >/a",
      "COPY <<A /a",
      'RUN "a" <<"B" "c"',
      "RUN \\\n\n  --mount=type=cache,target=/a true",
      "ARG TARGETARCH",
    ],
    ...[
      "COPY --from=b --exclude=*.key . /",
      "ONBUILD COPY --chmod=755 a /",
      "FROM --platform=$BUILDPLATFORM a",
      "ADD git@a.example:b /b",
    ],
  );
  const saved = fc.record({
    mark: fc.constantFrom("", "\ufeff"),
    end: fc.constantFrom("\n", "\r\n"),
    indent: fc.constantFrom("", " \t"),
  });
  fc.assert(
    fc.property(
      fc.array(plain),
      modern,
      fc.array(plain),
      saved,
      (before, one, after, { mark, end, indent }) => {
        const read = (lines) =>
          modernFeatureIn(
            mark +
              lines
                .map((line) => indent + line)
                .join("\n")
                .replaceAll("\n", end),
          );
        assert.equal(read([...before, ...after]), undefined);
        assert.equal(read([...before, one, ...after])?.line, [...before, ""].join("\n").split("\n").length);
      },
    ),
    { seed: 1 },
  );
});

test("an engine's error counts in either of its fields", async () => {
  const follow = (last) =>
    followProgress(
      "build",
      Promise.resolve(Readable.from(`{"stream":"step"}\n${JSON.stringify(last)}\n`)),
      new AbortController().signal,
    );
  assert.deepEqual(await follow({ aux: {} }), ["step"]);
  for (const last of [{ error: "no room" }, { errorDetail: { message: "no room" } }])
    await assert.rejects(follow(last), /could not build: no room\nstep/);
});

describe("the legacy builder", docker, () => {
  plainBuilds(LEGACY);
  pulls();

  it("is stopped when the controller is killed", async () => {
    const Dockerfile = `FROM ${await provide("fuzzy-monkey/sidecar")}\nRUN sleep 987\n`;
    const run = startMonkey(["run"], {
      cwd: toy({ image: { dockerfile: "Dockerfile" } }, { Dockerfile }),
      env: LEGACY,
    });
    const isBuilding = () => dockerCommand("ps", "--no-trunc").includes("sleep 987");
    await until(isBuilding, "the build");
    run.child.kill("SIGKILL");
    await until(() => !isBuilding(), "the build to end");
    await allGone(run);
  });

  it("is not given what it would build wrongly", async () => {
    const cwd = toy(
      { image: { dockerfile: "Dockerfile" } },
      { Dockerfile: "FROM scratch\nRUN <<END\ntouch /made\nEND\n" },
    );
    const run = await monkey(3, ["run"], { cwd, env: LEGACY });
    assert.match(
      run.stderr,
      /Dockerfile:2 uses a here-document, and this machine has no builder.*\n.*buildx/,
    );
    await assert.rejects(
      outputOf(LISTING, { "Dockerfile.dockerignore": "secret" }, {}, LEGACY),
      /Dockerfile.dockerignore would not be applied/,
    );
  });
});

describe("with no docker command", docker, () => {
  it("the engine builds a plain Dockerfile, and never gets files that are to be ignored", async () => {
    const stages = "FROM BASE AS one\nARG A\nENV A=$A\nCMD echo $A\nFROM BASE\n";
    assert.equal(await outputOf(stages, {}, { target: "one", args: { A: "given" } }, NO_CLIENT), "given");
    await assert.rejects(outputOf(LISTING, { ".dockerignore": "a/b" }, {}, NO_CLIENT), {
      name: "HarnessError",
      message: /\.dockerignore would not be applied/,
    });
  });
});
