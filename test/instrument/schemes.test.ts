import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Countdown, xorshift } from "../../src/tools/instrument/countdown.js";
import { OwnFiles } from "../../src/tools/instrument/preload/own-files.js";
import { countsOf, instrumented } from "./kit.js";

const under = (scheme, ...lines) => countsOf(lines.join("\n"), { schemes: [scheme] });

test("branches counts each condition, each operand and each loop", () => {
  assert.deepEqual(
    under(
      "branches",
      "for (let i = 0; i < 3; i++)",
      "  if (i > 0 && !(i === 2 || false)) i ? 1 : 2;",
      "let text = '' || 'x';",
      "for (const letter of text + text) do {} while (!letter);",
    ),
    {
      ...{ "1 i < 3 is true": 3, "1 i < 3 is false": 1, "2 i > 0 is true": 2, "2 i > 0 is false": 1 },
      ...{ "2 i === 2 is true": 1, "2 i === 2 is false": 1, "2 i is true": 1 },
      ...{
        "4 text + text gives its loop an item": 2,
        "4 text + text is looped over": 1,
        "4 !letter is false": 2,
      },
    },
  );
});

test("branches counts what is missing at ?? and ?., and an operand whose value is used", () => {
  const [gone, there] = ["is null or undefined", "is neither null nor undefined"];
  assert.deepEqual(
    under("branches", "for (var a of [null, { f() {} }, {}]) {", "a ?? 1;", "a && 1;", "a?.f?.() }"),
    {
      "1 [null, { f() {} }, {}] gives its loop an item": 3,
      "1 [null, { f() {} }, {}] is looped over": 1,
      ...{ [`2 a ${gone}`]: 1, [`2 a ${there}`]: 2, "3 a is true": 2, "3 a is false": 1 },
      ...{ [`4 a ${gone}`]: 1, [`4 a ${there}`]: 2, [`4 a?.f ${gone}`]: 2, [`4 a?.f ${there}`]: 1 },
    },
  );
});

test("returns tells eight kinds of result apart, on the line of the call's own name", () => {
  const values = "[-1, -2n, 0, -0, 0n, 0.5, null, undefined, NaN, true, false, '', {}]";
  assert.deepEqual(under("returns", `const o = { f: (x) => x }; for (const x of ${values}) o`, ".f(x)"), {
    ...{
      "2 o .f(x) returns a negative number": 2,
      "2 o .f(x) returns 0": 3,
      "2 o .f(x) returns a positive number": 1,
    },
    ...{ "2 o .f(x) returns null or undefined": 2, "2 o .f(x) returns NaN": 1, "2 o .f(x) returns true": 1 },
    ...{ "2 o .f(x) returns false": 1, "2 o .f(x) returns an object or a string": 2 },
  });
});

test("scalar-pairs compares with 0 and with the variables of that type that are in scope and alive", () => {
  const counts = under(
    "scalar-pairs",
    "let a = 1, s = 'm', o = {};",
    "{ let hidden = 9 }",
    "function f(p) { p-- }",
    "f(2); const late = 1; f(2);",
    "s += 'z'; o.n = -1;",
    "const [t] = ['mz'];",
  );
  assert.deepEqual(
    Object.entries(counts).map(([words, count]) => `${words.replace(" once assigned", "")} ×${count}`),
    [
      ...["1 a > 0 ×1", "2 hidden > 0 ×1", "2 hidden > a ×1", "3 p > 0 ×2", "3 p == a ×2", "3 p == late ×1"],
      ...[
        "4 late > 0 ×1",
        "4 late == a ×1",
        "5 o.n < 0 ×1",
        "5 o.n < late ×1",
        "5 o.n < a ×1",
        "6 t == s ×1",
      ],
    ],
  );
});

test("the counters of a file grow no faster than the file", () => {
  const sizeFor = (count) =>
    instrumented(Array.from({ length: count }, (_, at) => `let v${at} = ${at};`).join("\n")).counters.length;
  assert.ok(sizeFor(2000) < 11 * sizeFor(200));
});

test("a file that uses the probes' name is refused", () => {
  assert.throws(() => instrumented("let $fm$c = f()"), /uses the name \$fm\$/);
});

test("sampling takes each observation with the same chance, whatever its place in a cycle or what came before", () => {
  const countdown = new Countdown(10, xorshift(123456789));
  const byPlace = Array(10).fill(0);
  let [afterTaken, wasTaken] = [0, false];
  for (let at = 0; at < 1e6; at++) {
    const isTaken = countdown.tick();
    byPlace[at % 10] += Number(isTaken);
    afterTaken += Number(isTaken && wasTaken);
    wasTaken = isTaken;
  }
  for (const count of [...byPlace, afterTaken]) assert.ok(Math.abs(count - 10_000) < 400, `${count}`);
  const sampled = countsOf("for (let i = 0; i < 1e5; ) i++", { schemes: ["scalar-pairs"], sample: 100 });
  assert.ok(Math.abs(sampled["1 i > 0 once assigned"] - 1000) < 130);
});

test("thinning a count is the same as ticking through it, and a huge one takes no time", () => {
  const counts = fc.array(fc.nat(1000), { maxLength: 10 });
  const property = fc.property(
    fc.integer(),
    fc.integer({ min: 1, max: 200 }),
    counts,
    (seed, oneIn, counts) => {
      const [thinning, ticking] = [0, 1].map(() => new Countdown(oneIn, xorshift(seed)));
      for (const count of counts)
        assert.equal(thinning.thin(count), Array.from({ length: count }).filter(() => ticking.tick()).length);
    },
  );
  fc.assert(property, { seed: 3 });
  assert.ok(Math.abs(new Countdown(100, xorshift(5)).thin(1e14) - 1e12) < 1e7);
});

test("globs choose files by their own names or their sources', and packages only by name", () => {
  const named = (choice, loaded, source = loaded) => {
    const files = new OwnFiles({ include: [], exclude: [], root: "/app", ...choice });
    return files.admits(loaded) ? files.nameOf(source, loaded) : undefined;
  };
  assert.equal(named({}, "/app/a.js"), "a.js");
  assert.equal(named({}, "/opt/a.js"), "/opt/a.js");
  assert.equal(named({}, "/app/node_modules/p/a.js"), undefined);
  assert.equal(named({}, "/app/bundle.js", "/app/node_modules/p/a.js"), undefined);
  assert.equal(named({ root: "/node_modules/app" }, "/node_modules/app/a.js"), "a.js");
  assert.equal(named({ include: ["**/*.js"] }, "/app/node_modules/p/a.js"), undefined);
  assert.equal(named({ include: ["node_modules/p"] }, "/app/node_modules/p/a.js"), "node_modules/p/a.js");
  for (const glob of ["./src/", "src/**/*.ts", "dist", "/app/dist/*.js"]) {
    assert.equal(named({ include: [glob] }, "/app/dist/a.js", "/app/src/a.ts"), "src/a.ts", glob);
    assert.equal(named({ include: [glob] }, "/app/b.js"), undefined, glob);
    assert.equal(named({ exclude: [glob] }, "/app/dist/a.js", "/app/src/a.ts"), undefined, glob);
  }
});
