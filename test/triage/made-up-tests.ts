import seedrandom from "seedrandom";
import { Tally } from "../../src/journal/summary.js";
import { TrialReader } from "../../src/triage/trials.js";

const NODES = ["n1", "n2", "n3"];
export const ACTIONS = {
  pause: ["pause", "resume"],
  restart: ["stop", "start"],
  kill: ["kill", "start"],
  isolate: ["isolate", "heal"],
  latency: ["impair", "heal"],
  reset: ["reset"],
  slow: ["slow"],
  squeeze: ["squeeze"],
};

/**
 * The journal of a run that never was, as the triage reads it. `fate` is shown each test with those before it, and may
 * add to its `lines`. It returns the Oh Darn that ends the test, or a finding, or nothing.
 */
export function madeUpTests(seed, count, fate, { speeds = {} } = {}) {
  const [random, chronicle, tally, trials, past] = [seedrandom(seed), new TrialReader(), new Tally(), [], []];
  const among = (items) => items[Math.floor(random() * items.length)];
  let now = 0;
  const write = (event, afterMs = 0) => {
    now += afterMs;
    const stamped = { ...event, job: 0, time: new Date(now).toISOString() };
    tally.add(stamped);
    trials.push(...[chronicle.add(stamped) ?? []].flat());
  };
  const outcome = {
    verdict: "pass",
    findings: [],
    errors: [],
    excused: {},
    log: { from: 0, to: 0 },
    draws: [],
    ms: 1,
  };
  write({ type: "conditions", speeds, settings: {} });
  write({ type: "phase", phase: "boot", iteration: 0, ...outcome });
  for (let iteration = 1; iteration <= count; iteration++) {
    const [test, node, leader] = [among(Object.keys(ACTIONS)), among(NODES), among(NODES)];
    const [delay, ms] = [Math.floor(random() * 1000), test === "latency" ? 9000 : 1000];
    const noise = Array.from({ length: 6 }, () => `noise ${among("abcdefghijklmnopqrstuvwxyz")}`);
    const one = { test, node, leader, delay, ms, random, lines: [`did ${test}`, ...new Set(noise)] };
    const fault = fate(one, past);
    past.unshift(one);
    const isOhDarn = typeof fault === "string";
    const finding = isOhDarn ? { kind: "oh-darn", message: `${node} ${fault}`, details: [] } : fault;
    for (const any of NODES) write({ type: "state", node: any, state: "up", leads: any === leader });
    write({ type: "begin", iteration, test });
    const since = now;
    for (const action of ACTIONS[test]) write({ type: "action", action, node }, 10);
    const templates = [
      ...one.lines,
      ...(isOhDarn ? [fault] : []),
      ...(fault ? ["cleaning up the mess"] : []),
    ];
    if (isOhDarn) write({ type: "sighting", finding }, 80 + 100 * one.lines.length);
    write({
      type: "lines",
      since,
      firstId: 0,
      templates,
      seen: templates.map((_, id) => [id, node, 100 + 100 * id]),
    });
    const draws = [
      { name: "victim", role: "up", value: node },
      { name: "wait", role: "delay", value: delay },
    ];
    const failure = finding && { verdict: "fail", findings: [finding] };
    write({ type: "iteration", iteration, test, prepared: [], ...outcome, ms, draws, ...failure }, ms);
  }
  return { trials, tally };
}
