import assert from "node:assert/strict";
import { test } from "node:test";
import { createContext, runInContext, Script } from "node:vm";
import fc from "fast-check";
import { unmarked } from "../../src/tools/instrument/rewrite/names.js";
import { SCHEMES } from "../../src/triage/explain/feedback/sites.js";
import { instrumented } from "./kit.js";
import { programs, WORLD } from "./programs.js";

const [RUNS, SEED] = [Number(process.env.PROGRAMS ?? 600), Number(process.env.SEED ?? 1)];
const world = new Script(WORLD, { filename: "world" });

function traceOf(code, globals = {}) {
  const context = createContext({ ...globals, unmarked }, { microtaskMode: "afterEvaluate" });
  world.runInContext(context);
  try {
    runInContext(code, context, { filename: "program" });
  } catch (error) {
    context.trace.push(`uncaught ${error?.name}`);
  }
  return context.trace.join("\n");
}

function isValid(code) {
  try {
    return Boolean(new Script(code));
  } catch {
    return false;
  }
}

test("no generated program behaves differently with counters in it", () => {
  let counted = 0;
  const schemes = fc.oneof(fc.constant(SCHEMES), fc.subarray([...SCHEMES], { minLength: 1 }));
  const property = fc.property(programs, schemes, fc.constantFrom(1, 1, 3), (source, schemes, sample) => {
    fc.pre(isValid(source));
    const { code, globals, counters } = instrumented(source, { schemes, sample });
    assert.equal(unmarked(code), source);
    assert.deepEqual(traceOf(code, globals), traceOf(source));
    counted += Number(counters.some((count) => count > 0));
  });
  fc.assert(property, { seed: SEED, numRuns: RUNS });
  assert.ok(counted > RUNS / 2, `only ${counted} programs counted anything`);
});

test("the trace shows a lost this, a second get, a dead zone, a lost name and a moved line", () => {
  for (const [right, wrong] of [
    ["o.self()", "(0, o.self)()"],
    ["o.n && 1", "o.n ? o.n && 1 : 0"],
    ["{ say(1); let a }", "{ say(1); a; let a }"],
    ["let a = () => {}; say(a)", "let a = (0, () => {}); say(a)"],
    ["line()", "\nline()"],
  ])
    assert.notDeepEqual(traceOf(wrong), traceOf(right));
});

for (const source of [
  "let a = 1, b = 2\na++\n(say)(b)\nb = a\n;[a] = [3]\nsay(a)",
  "f(); let a = 1; function f() { let b = 2; say(b) } f()",
  "switch (1) { case 0: let a = 1; case 1: var b = 2; say(b) }",
  "let a = 1; { var b; for (const a of [b = 2]) say(a) }",
  "(function (a = (b = 1), c = 2) { var d = 3; say(a) })(); var b",
  "let a = 1, b; (class a extends (b = 2, Object) {}); say(b)",
  "var static = 1, await = 2, yield = 3; (async function* () { 'use strict'; let a = 1; say(a) })().next()",
  "Array.prototype[Symbol.iterator] = () => tell('iterator'); o.self?.()",
])
  test(`${JSON.stringify(source)} behaves the same`, () => {
    const { code, globals } = instrumented(source);
    assert.notEqual(code, source);
    assert.deepEqual(traceOf(code, globals), traceOf(source));
  });
