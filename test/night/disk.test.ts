import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it, test } from "node:test";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { bytesBelow } from "../../src/journal/budgeted-logs.js";
import { RollingFile } from "../../src/journal/rolling-file.js";
import { needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { OBEDIENT, obeying, TELL, TURN, testFile, toy } from "../support/toy.js";

/** Lines of small letters, which compress by less than half and hold no Oh Darn. */
const noise = (bytes) => `await tell(n, "head -c ${bytes} /dev/urandom | base64 | tr A-Z a-z");`;

test("a rolling file gives back any span, whether its parts are plain, compressed or adopted", async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(sizes, fc.nat(3000), fc.nat(3000), async (lengths, from, length) => {
      const folder = scratch();
      const options = {
        folder: join(folder, "earlier"),
        rollBytes: 500,
        onChange() {},
        onError: assert.ifError,
      };
      const file = new RollingFile(join(folder, "a.log"), options);
      const lines = lengths.map((size, at) => `${String(at % 10).repeat(size)}\n`);
      for (const line of lines) file.write(Buffer.from(line));
      const [span, wanted] = [{ from, to: from + length }, lines.join("").slice(from, from + length)];
      assert.equal(String(await file.read(span)), wanted);
      await file.close(true);
      assert.equal(String(await file.read(span)), wanted);
      const again = new RollingFile(join(folder, "a.log"), options);
      again.write(Buffer.from("x".repeat(500)));
      await again.close(true);
      const parts = readdirSync(options.folder).map((name) =>
        gunzipSync(readFileSync(join(options.folder, name))),
      );
      assert.equal(parts.join(""), lines.join("") + "x".repeat(500));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("logs keep to their budget: passing stretches go, and a failure's lines stay", async () => {
  const fail = `await tell(n, "echo lead up"); ${noise(3e6)} await tell(n, "echo just before; echo ERROR: needle"); ${noise(6e6)} await tell(n, "echo the end");`;
  const run = await obeying(1, `${TURN} if (turn === 2) { ${fail} } else { ${noise(1.5e6)} }`, {
    // The room that the evidence leaves must hold a whole part before it is compressed, or none need be left.
    args: ["--iterations", "6", "--log-budget", "6MB"],
  });
  const folder = join(run.cwd, "logs/latest");
  const size = ["cluster.log", "controller.jsonl", "earlier", "evidence"].reduce(
    (sum, name) => sum + bytesBelow(join(folder, name)),
    0,
  );
  assert.ok(size <= 6e6, `${size} bytes`);
  const earlier = readdirSync(join(folder, "earlier"));
  assert.ok(
    earlier.length > 0 &&
      earlier.every((name) => /^cluster\.0+[1-9]\d*\.log\.gz$/.test(name)) &&
      !earlier.includes("cluster.000001.log.gz"),
    `earlier has [${earlier}]`,
  );
  assert.equal(run.stdout.match(/reached their budget of 6MB/g).length, 1);
  const saved = run.file("evidence/0002-mine/cluster.log");
  assert.match(
    saved,
    /n1 lead up\n[\s\S]*left out here\n[\s\S]*just before\n.*ERROR: needle\n[\s\S]*left out here\n[\s\S]*the end\n.*end of test 2/,
  );
  assert.deepEqual(
    saved.split("\n").filter((line) => !/^\d{4}-\S+Z (n\d|===) /.test(line)),
    [""],
  );
});

test("once evidence fills half of the budget, a failure that has come before gets less of it", async () => {
  const keys = {
    nodes: 1,
    start: `head -c 300000 /dev/zero >big; ${OBEDIENT}`,
    evidence: { files: ["big"] },
  };
  const run = await obeying(1, `${TURN} await tell(n, turn === 5 ? "echo ERROR: new" : "echo ERROR: old");`, {
    keys,
    args: ["--iterations", "5", "--log-budget", "1MB"],
  });
  const files = [1, 2, 3, 4, 5].map(
    (number) => JSON.parse(run.file(`evidence/000${number}-mine/failure.json`)).nodes[0].files?.length,
  );
  assert.deepEqual(files, [1, 1, undefined, undefined, 1]);
  assert.match(run.file("evidence/0004-mine/cluster.log"), /ERROR: old/);
});

describe("a full disk", await needsNamespaces(), () => {
  /** Runs with a small file system of its own at `small`, and copies the run's folder out of it. */
  const withSmallDisk = (status, body, args, tmpdir = "$TMPDIR") => {
    const cwd = toy({ start: OBEDIENT }, testFile(`${TELL} ${TURN} ${body}`));
    mkdirSync(join(cwd, "small"));
    const script = `mount -t tmpfs -o size=8m tmpfs small && TMPDIR=${tmpdir} "$@"; status=$?; cp -r small/. copy; exit $status`;
    return monkey(status, ["run", "--sequence", "mine", ...args], {
      cwd,
      through: ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"],
    });
  };

  it("under the run's folder ends the run cleanly, with its summary and its reports", async () => {
    const run = await withSmallDisk(3, noise(1e6), ["--out", "small/run"]);
    const file = (name) => readFileSync(join(run.cwd, "copy/run", name), "utf8");
    const summary = JSON.parse(file("summary.json"));
    assert.match(run.stderr, /^fuzzy-monkey: cannot write to small\/run: the disk is full\n$/);
    assert.deepEqual([summary.verdict, summary.failed, summary.passed > 0], ["error", 0, true]);
    assert.match(file("report.html"), /the disk is full[\s\S]*<\/html>/);
    await monkey(0, ["report", "copy/run"], { cwd: run.cwd });
  });

  it("under the nodes is no failure of theirs, unless they filled it", async () => {
    const fill = (file) => `await n.exec("cat /dev/zero >${file}");`;
    const run = await withSmallDisk(3, fill("../../filler"), [], "$PWD/small");
    assert.match(run.stdout, /harness error: the disk that the nodes run on is full/);
    assert.deepEqual([run.summary.failed, run.summary.iterations], [0, 1]);
    const theirs = await withSmallDisk(1, fill("own"), ["--iterations", "1"], "$PWD/small");
    assert.match(theirs.summary.failures[0].message, /free-disk/);
  });
});
