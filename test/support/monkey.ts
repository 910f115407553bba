import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { connectEngine, RUN_LABEL } from "../../src/backends/docker/engine/engine.js";
import { poll } from "../../src/base/deadline.js";
import { packageFile } from "../../src/base/package-files.js";
import { scratch } from "./scratch.js";

export const BIN = packageFile("bin/fuzzy-monkey.js");
const WAIT_MS = 120_000;
/** The tables at the end of a run, which would push what went wrong out of a CI log's excerpt. */
const TOTALS = /\ntest +runs +passed[\s\S]*?\n\n(?=(?:PASSED|FAILED|NO VERDICT): )/;

export async function until(condition, what) {
  assert.ok(await poll(condition, WAIT_MS), `gave up waiting for ${what}`);
}

/** Processes that inherited this temporary folder or, as nodes do, work below it. */
function processesOf(tmp) {
  if (!existsSync("/proc/self/environ")) return [];
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isOurs =
        readFileSync(`/proc/${pid}/environ`, "latin1").includes(`TMPDIR=${tmp}\0`) ||
        readlinkSync(`/proc/${pid}/cwd`).startsWith(`${tmp}/`);
      return isOurs ? readFileSync(`/proc/${pid}/cmdline`, "latin1").replaceAll("\0", " ") : [];
    } catch {
      return [];
    }
  });
}

export async function dockerLeftovers(runId) {
  const docker = await connectEngine();
  const filters = { label: [`${RUN_LABEL}=${runId}`] };
  return [
    ...(await docker.listContainers({ all: true, filters })).flatMap(({ Names }) => Names),
    ...(await docker.listNetworks({ filters })).map(({ Name }) => `network ${Name}`),
    ...((await docker.listVolumes({ filters })).Volumes ?? []).map(({ Name }) => `volume ${Name}`),
  ];
}

/** Starts the real command line in a folder of its own, or in `cwd`. */
export function startMonkey(args, { cwd = scratch(), tmp = scratch(), env = {}, through = [] } = {}) {
  const [program, ...words] = [...through, process.execPath, BIN, ...args];
  const child = spawn(program, words, {
    cwd,
    env: { ...process.env, npm_execpath: "", TMPDIR: tmp, ...env },
  });
  const out = args.includes("--out") ? args[args.indexOf("--out") + 1] : "logs/latest";
  const file = (name) => readFileSync(join(cwd, out, name), "utf8");
  const run = {
    child,
    cwd,
    tmp,
    file,
    stdout: "",
    stderr: "",
    status: undefined,
    get output() {
      return run.stdout + run.stderr;
    },
    get summary() {
      return JSON.parse(file("summary.json"));
    },
    get journal() {
      const lines = existsSync(join(cwd, out, "journal.jsonl")) ? file("journal.jsonl").split("\n") : [];
      return lines.slice(0, -1).flatMap((line) => (line.endsWith("}") ? JSON.parse(line) : []));
    },
    get iterations() {
      return run.journal.filter(({ type }) => type === "iteration");
    },
    actionsOn: (name) => run.journal.flatMap(({ node, action }) => (node === name && action) || []),
    reaches: (action) => until(() => run.journal.some((event) => event.action === action), action),
    async leftovers() {
      const { journal } = run;
      const ids =
        journal[0]?.backend === "docker" && !env.DOCKER_HOST
          ? journal.flatMap(({ run: id }) => id ?? [])
          : [];
      return [
        ...processesOf(tmp),
        ...readdirSync(tmp),
        ...(await Promise.all(ids.map(dockerLeftovers))).flat(),
      ];
    },
    ended: once(child, "close").then(([status]) => {
      run.status = status;
    }),
  };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      run[name] += text;
    });
  }
  return run;
}

/** Waits for a command to end, and holds it to its status, to no stack trace and to leaving nothing. */
export async function endsWith(status, run) {
  await run.ended;
  assert.equal(run.status, status, run.output.replace(TOTALS, "\n"));
  assert.doesNotMatch(run.output, /\n\s+at .*\(.*:\d+:\d+\)|\(node:\d+\)/);
  assert.deepEqual(await run.leftovers(), []);
  return run;
}

export function monkey(status, args, options) {
  return endsWith(status, startMonkey(args, options));
}

export function allGone(run) {
  return until(async () => (await run.leftovers()).length === 0, "everything to be removed");
}

/** Each test and phase with its verdict, such as "restart fail". */
export function storyOf(run) {
  return run.journal.flatMap(({ test, phase, verdict }) => (verdict ? `${test ?? phase} ${verdict}` : []));
}

/** The process that leads the group of a local run's hub. */
export function hubOf({ tmp }) {
  const groups = readdirSync(join(tmp, readdirSync(tmp)[0])).flatMap(
    (name) => /^\.group-(\d+)/.exec(name)?.[1] ?? [],
  );
  return Number(groups.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("hub/main.js")));
}

export function kindsOf(run) {
  return run.summary.failures.map(({ kind }) => kind);
}

/** Starts a command that listens, on a free port. */
export async function startListening(args) {
  const run = startMonkey([...args, "--port", "0"]);
  await until(() => /^listening on \S+:\d+\n/m.test(run.stderr), "it to listen");
  run.port = Number(/:(\d+)\n/.exec(run.stderr)[1]);
  return run;
}
