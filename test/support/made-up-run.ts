import { writeFileSync } from "node:fs";
import { join } from "node:path";
import seedrandom from "seedrandom";
import { scratch } from "./scratch.js";

export const TESTS = Array.from({ length: 40 }, (_, at) => `test-${String(at).padStart(2, "0")}`);

/**
 * The folder of a run that never was, for sizes and trends that a real one would take a night to give.
 * `shape` can change each test's event.
 */
export function madeUpRun(count, shape = () => ({})) {
  const [folder, random, lines] = [scratch(), seedrandom("made up"), []];
  let now = Date.parse("2030-01-02T22:00:00Z");
  const write = (event, afterMs = 0) => {
    now += afterMs;
    lines.push(JSON.stringify({ ...event, job: 0, time: new Date(now).toISOString() }));
  };
  const setup = {
    system: "made-up",
    backend: "local",
    nodes: 3,
    mode: "random",
    inapplicable: [],
    args: ["run"],
  };
  write({ type: "start", format: 1, run: "monkey-0", seed: "s", limit: { iterations: count }, ...setup });
  for (const node of ["n1", "n2", "n3"])
    write({ type: "state", node, state: "up", leads: node === "n1" || undefined });
  for (let iteration = 1; iteration <= count; iteration++) {
    const [test, node] = [TESTS[Math.floor(random() * TESTS.length)], `n${2 + (iteration % 2)}`];
    for (const [action, state] of [
      ["pause", "paused"],
      ["resume", "up"],
      ["kill", "down"],
      ["start", "up"],
    ]) {
      write({ type: "action", action, node, life: 1 }, 500);
      write({ type: "state", node, state });
    }
    const recoveryMs = Math.round(400 + 200 * random());
    const outcome = {
      verdict: "pass",
      ms: 2500,
      findings: [],
      errors: [],
      excused: {},
      log: { from: 0, to: 0 },
      draws: [],
    };
    const event = {
      type: "iteration",
      iteration,
      test,
      targets: [node],
      prepared: [],
      ...outcome,
      recoveryMs,
    };
    write({ ...event, waits: [{ what: "ready", ms: recoveryMs, limitMs: 10_000 }], ...shape(event) }, 500);
  }
  write({ type: "end", interrupted: false, ms: 2500 * count });
  writeFileSync(join(folder, "journal.jsonl"), `${lines.join("\n")}\n`);
  return folder;
}

export function failing(message) {
  return { verdict: "fail", findings: [{ kind: "audit", message, details: [] }] };
}
