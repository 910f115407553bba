import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { allGone, endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { reportsIn } from "./kit.js";

const NEWER = (process.env.NEWER_NODES ?? "").split(":").filter(Boolean);
const FLAGS = ["instrument", "--sample", "1", "--reports", "out"];
// tsx would leave its cache in the temporary folder.
const env = { TSX_DISABLE_CACHE: "1" };
const plainly = (cwd, node, ...args) => spawnSync(node, args, { cwd, encoding: "utf8" });

function reportOf({ cwd }) {
  const reports = reportsIn(join(cwd, "out"));
  assert.equal(reports.length, 1);
  return reports[0];
}

async function counted(status, files, command, flags = []) {
  const run = startMonkey([...FLAGS, ...flags, "--", ...command], {
    cwd: typeof files === "string" ? files : scratch(files),
    env,
  });
  await run.ended;
  assert.equal(run.status, status, run.output);
  assert.deepEqual(await run.leftovers(), []);
  return Object.assign(run, { report: reportOf(run) });
}

const MIXED = {
  "main.mjs": `import { early } from "./cycle.mjs";
import { sign } from "./old.cjs";
export function hoisted(x) { return x > 0 ? "yes" : "no"; }
const { late } = await import("./late.mjs");
console.log(early, sign(-1), late, String(hoisted), String(Function.prototype.toString), Object.getOwnPropertyNames(globalThis).join());
console.log(new Error().stack.match(/main.mjs:\\d+/)[0], process.listenerCount("exit"), process.listenerCount("SIGTERM"));`,
  "cycle.mjs": `import { hoisted } from "./main.mjs";\nexport const early = hoisted(1);`,
  "old.cjs": `\ufeff'use strict'\r\n\r\nexports.sign = function (x) { return Math.sign(x) + (this === globalThis) }\r\nrequire("pack")`,
  "late.mjs": "#!/usr/bin/env node\nexport const late = process.env.NO_SUCH ?? 7;",
  "node_modules/pack/index.js": "if (Date.now()) Math.abs(1);",
  "first.cjs": `require("fs").appendFileSync("loaded", "x")`,
};

const TYPED = `type Count = number;

interface Unused {}
function half(count: Count): Count {
  if (count % 2 === 1 && Math.abs(count) > 0)
    throw new Error("odd");
  return count / 2;
}
try { half(3); } catch (error) { console.log((error as Error).stack!.match(/app\\.\\w+:\\d+/g)!.join()); }
`;

for (const node of [process.execPath, ...NEWER]) {
  const version = plainly(".", node, "--version").stdout.trim();

  test(`on ${version}, CommonJS and ES modules are counted and print what they did before`, async () => {
    const args = ["--require", "./first.cjs", "main.mjs"];
    const { report, stdout, stderr, cwd } = await counted(0, MIXED, [node, ...args]);
    assert.equal(readFileSync(join(cwd, "loaded"), "utf8"), "x");
    assert.deepEqual([stdout, stderr], [plainly(cwd, node, ...args).stdout, ""]);
    assert.deepEqual([report.outcome, report.status, report.sample], ["pass", 0, 1]);
    for (const words of [
      "main.mjs:3 x > 0 is true",
      "old.cjs:3 Math.sign(x) returns a negative number",
      "late.mjs:2 process.env.NO_SUCH is null or undefined",
      "late.mjs:2 late > 0 once assigned",
    ])
      assert.equal(report.words[words], 1, words);
    assert.ok(!Object.keys(report.words).some((words) => words.includes("node_modules")));
  });

  test(`on ${version}, TypeScript has its own lines in reports and in stacks`, async () => {
    const cwd = scratch({ "app.mts": TYPED, "app.cts": TYPED });
    const tsx = ["--no-deprecation", "--import", import.meta.resolve("tsx")];
    buildSync({
      absWorkingDir: cwd,
      entryPoints: ["app.mts"],
      outfile: "dist/one-line.js",
      sourcemap: true,
      minifyWhitespace: true,
    });
    const ways =
      node === process.execPath ? [["--enable-source-maps", "dist/one-line.js"]] : [["app.mts"], ["app.cts"]];
    for (const [at, args] of [...ways, [...tsx, "app.mts"], [...tsx, "app.cts"]].entries()) {
      const run = await monkey(0, [...FLAGS, "--reports", `out${at}`, "--", node, ...args], { cwd, env });
      const file = args.includes("app.cts") ? "app.cts" : "app.mts";
      assert.match(run.output, new RegExp(`^${file}:6(,${file}:9)+\n$`));
      const { words } = reportsIn(join(cwd, `out${at}`))[0];
      assert.equal(words[`${file}:5 Math.abs(count) returns a positive number`], 1, `${args}`);
    }
  });
}

const BEGIN = "if (process.pid > 0) console.log('ready');\n";
const BEGAN = "app.js:1 process.pid > 0 is true";

for (const [how, code, status] of [
  ["process.exit", "process.exit(7)", 7],
  ["an exception", "null.x", 1],
  ["a rejection", "Promise.reject(new Error())", 1],
  ["a signal to itself", "process.kill(process.pid, 'SIGKILL')", 137],
])
  test(`a program that ends by ${how} has its status and its report`, async () => {
    const { report } = await counted(status, { "app.js": BEGIN + code }, ["node", "app.js"]);
    assert.deepEqual([report.outcome, report.status, report.words[BEGAN]], ["fail", status, 1]);
  });

test("a program that hangs still dies of SIGTERM, and leaves all that it counted", async () => {
  const cwd = scratch({ "app.js": `${BEGIN}for (;;);` });
  const run = startMonkey([...FLAGS, "--", "node", "app.js"], { cwd });
  await until(() => run.stdout === "ready\n", "the program to start");
  run.child.kill("SIGTERM");
  const { outcome, words } = reportOf(await endsWith(143, run));
  assert.deepEqual([outcome, words[BEGAN]], ["fail", 1]);
});

test("if instrument itself is killed, the program and its counts are gone too", async () => {
  const run = startMonkey([...FLAGS, "--", "node", "app.js"], {
    cwd: scratch({ "app.js": `${BEGIN}for (;;);` }),
  });
  await until(() => run.stdout === "ready\n", "the program to start");
  assert.notDeepEqual(await run.leftovers(), []);
  run.child.kill("SIGKILL");
  await allGone(run);
});

test("the processes, threads and exit listeners of one command make one report, which holds no value", async () => {
  const files = {
    "app.js": `const secret = process.argv[2]; require("./work.js");
process.on("exit", () => { if (secret.length) process.exitCode = 0 });
new (require("worker_threads").Worker)("./work.js");
require("child_process").execFileSync("node", ["work.js"]);`,
    "work.js": "if (process.pid > 0);",
  };
  const { report, cwd } = await counted(0, files, ["node", "app.js", "hunter2"]);
  assert.equal(report.words["work.js:1 process.pid > 0 is true"], 3);
  assert.equal(report.words["app.js:2 secret.length is true"], 1);
  for (const file of readdirSync(join(cwd, "out"), { recursive: true }).filter((name) => name !== "builds"))
    assert.doesNotMatch(readFileSync(join(cwd, "out", file), "utf8"), /hunter2/);
});

test("by default one observation in 100 is counted, under each scheme", async () => {
  const cwd = scratch({ "app.js": "for (let i = 0; i < 1e6; i++) Math.abs(1);" });
  const { words, sample } = reportOf(
    await monkey(0, ["instrument", "--reports", "out", "--", "node", "app.js"], { cwd }),
  );
  assert.equal(sample, 100);
  // That is ten standard deviations.
  for (const predicate of ["i < 1e6 is true", "Math.abs(1) returns a positive number", "i > 0 once assigned"])
    assert.ok(Math.abs(words[`app.js:1 ${predicate}`] - 10_000) < 1000, predicate);
});

test("what cannot be instrumented runs as it is and is named, and the flags choose among the rest", async () => {
  const files = {
    "app.js": `${BEGIN}require("./odd.js"); require("./left.js"); try { require("./bad.js") } catch {}`,
    "odd.js": "const $fm$ = console.log('odd');",
    "left.js": "if (process.pid);",
    "bad.js": "if (",
  };
  const { report, stdout, stderr } = await counted(
    0,
    files,
    ["node", "app.js"],
    ["--schemes", "branches", "--exclude", "left.*"],
  );
  assert.deepEqual([stdout, report.words], ["ready\nodd\n", { [BEGAN]: 1 }]);
  assert.match(
    stderr,
    /odd.js is not instrumented: it uses the name \$fm\$\n.*bad.js is not instrumented: Unexpected token \(1:4\)/,
  );
});

test("a command without Node.js keeps its status, and has no report", async () => {
  const run = await monkey(5, [...FLAGS, "--", "sh", "-c", "exit 5"]);
  assert.match(run.stderr, /there is no report: sh ran no Node.js program/);
  assert.deepEqual(reportsIn(join(run.cwd, "out")), []);
});

test("bad usage is refused before the program runs", async () => {
  for (const [words, complaint] of [
    ["--reports out", /needs a program/],
    ["-- true", /needs a place for its report/],
    ["--reports out --upload http://localhost:1 -- true", /cannot be used together/],
    ["--upload localhost:1 -- true", /write it as http:\/\/HOST:PORT/],
    ["--reports out --schemes branchs -- true", /"branchs" is not a scheme. Did you mean "branches"/],
    ["--reports out --sample 0 -- true", /--sample must be a whole number from 1/],
    ["--reports file/out -- true", /cannot keep reports in file\/out/],
    ["--reports out -- no-such-program", /there is no such program/],
  ])
    assert.match(
      (await monkey(2, ["instrument", ...words.split(" ")], { cwd: scratch({ file: "" }) })).stderr,
      complaint,
    );
});
