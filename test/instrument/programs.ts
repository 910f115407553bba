// Programs at random. In a form, E stands for an expression, S for a statement, V for a variable, and ¶ for its end.
import fc from "fast-check";

const ATOMS = [
  ...["V", "V", "V", "0", "1", "-2", "NaN", "3n", "'s'", "''", "null", "undefined", "true", "false"],
  ...["o", "o", "this", "o.n", "o.next", "o.none", "spy", "say", "o.self", "outer"],
];

const EXPRESSIONS = [
  ...[
    "say(E)",
    "say(E, E)",
    "say(\nE)",
    "line()",
    "o.self(E)",
    "o\n.self()\n.self(E)",
    "(E)(E)",
    "new (E)",
    "o[E]",
    "(E).n",
  ],
  ...[
    "E && E",
    "E || E",
    "(E && E || E)",
    "((E) ?? (E))",
    "(E ? E : E)",
    "!(E)",
    "!(E && E)",
    "(E, E)",
    "E < E",
    "E + E",
    "E/say(E)",
  ],
  ...[
    "(E)?.n",
    "(E)?.next.n",
    "(E)?.[E]?.n",
    "(E)?.self(E)",
    "(E)?.self().n",
    "(E)?.self()?.n",
    "(E).self?.(E)",
    "(E)?.self?.().n",
  ],
  ...[
    "o.none?.(E).n",
    "V?.(...[E])",
    "o.self?.((E, E))",
    "(o?.self)(E)",
    "(o.self?.().self)()",
    "delete o?.self?.().x",
    "(o?.self)`${E}`",
  ],
  ...[
    "(V = E)",
    "(V += E)",
    "(V ||= E)",
    "(V ??= E)",
    "V++",
    "--V",
    "(o.n = E)",
    "o.n++",
    "(o[E] -= E)",
    "([V, V = E] = [E])",
    "({ n: V } = o)",
    "([outer] = [E])",
  ],
  ...[
    "(V = () => E)",
    "(V = function () { S })",
    "(V = class {})",
    "(V ||= () => {})",
    "(V = E ? function () {} : E)",
    "V.name",
  ],
  ...[
    "(() => E)()",
    "(() => { S })()",
    "(function V(V = E) { S })()",
    "((V, { n: V = E } = o) => { S })(E)",
    "text(() => E)",
    "text(function () { S })",
  ],
  ...[
    "[...(function* () { S; yield E })()]",
    "void (async () => { await (E); S })().catch(fault)",
    "typeof(E)",
    "`${E}`",
    "({ V, [E]: E }).n",
    "eval('V')",
  ],
  ...[
    "new (class V extends (E, Object) { n = E¶ static m = E¶ static { S } constructor() { super(E); S } })().n",
  ],
];

const STATEMENTS = [
  ...[
    "E¶",
    "E¶",
    "say(E)¶",
    "V = E¶",
    "V++¶",
    "o.n = E¶",
    "S S",
    "S S S",
    "{ S }",
    "return E¶",
    "return(E)¶",
    "throw E¶",
  ],
  ...[
    "{ let V = E¶ S }",
    "{ S const V = E¶ S }",
    "var V = E¶",
    "{ let V¶ S }",
    "{ const [V, { n: V }] = [E, o], z = E¶ S }",
    "{ S class V {} }",
  ],
  ...[
    "{ say(V())¶ let z = 1¶ function V() { S } }",
    "{ early()¶ let V = 1¶ function early() { S } early()¶ }",
  ],
  ...[
    "if (E) { S }",
    "if(E)say(E)¶ else { S }",
    "while (fuel() && E) { S }",
    "do { S } while (fuel() && E)\n",
    "for (let V = E; fuel(); V++) { S }",
  ],
  ...[
    "for (const V of [E, E]) { S }",
    "for (let V in { p: E }) V = E¶",
    "{ x: y: for (var V of [1, 2]) { S if (E) continue x¶ S } }",
  ],
  ...[
    "switch (E) { case 0: let V = 1¶ default: S }",
    "try { S } catch (V) { fault(V)¶ S } finally { S }",
    "try { S } catch (error) { fault(error) }",
  ],
  "with (scope) { S }",
];

const HOLE = /\b[ESV]\b|¶/g;

const { statement } = fc.letrec((tie) => {
  const fillers = {
    E: tie("expression"),
    S: tie("statement"),
    V: fc.constantFrom(..."abcd"),
    "¶": fc.constantFrom(";", ";\n", "\n"),
  };
  const filled = (form) =>
    fc.tuple(...(form.match(HOLE) ?? []).map((hole) => fillers[hole])).map((parts) => {
      let at = 0;
      return form.replace(HOLE, () => parts[at++]);
    });
  const any = (forms) => fc.oneof(...forms.map(filled));
  const nested = (depthIdentifier, plain, forms) =>
    fc.oneof({ maxDepth: 3, depthIdentifier }, any(plain), { arbitrary: any(forms), weight: 3 });
  return {
    expression: nested("expression", ATOMS, EXPRESSIONS),
    statement: nested("statement", ["V = say(V)¶", "V++¶"], STATEMENTS),
  };
});

/** Each statement is tried apart, so that one that throws does not hide the others. */
export const programs = fc.tuple(fc.boolean(), fc.array(statement, { minLength: 1, maxLength: 4 })).map(
  ([isStrict, statements]) =>
    `(function () { ${isStrict ? '"use strict"' : ""}
let a = 1, b = 2; var c = 3, d = "s";
${statements.map((one) => `try { say((() => { ${one} })()) } catch (error) { fault(error) }`).join("\n")}
say(a, b, c, d) }).call(o)`,
);

/** All that a program can be seen to do goes into `trace`. */
export const WORLD = `
var trace = [], left = 40;
var name = (value) => value === o ? "o" : value === spy ? "spy" : value === globalThis ? "global"
  : typeof value === "function" ? "function " + Object.getOwnPropertyDescriptor(value, "name")?.value
  : Object(value) === value ? "object" : typeof value + " " + String(value);
var tell = (...words) => { if (trace.push(words.join(" ")) > 500) throw new RangeError("enough") };
var say = (...values) => (tell("say", ...values.map(name)), values[0]);
// V8 notes no place for the check of a dead zone, and shows the last one that it did note.
var linesOf = (error) => error.stack.match(/(?<=at ).*program:\\d+/g)?.slice(error instanceof ReferenceError ? 1 : 0).join();
var line = () => tell("line", linesOf(new Error()));
var fault = (error) => trace.push("fault " + (error instanceof Error ? error.name + linesOf(error) : name(error)));
var text = (code) => tell(unmarked(code.toString()));
var fuel = () => left-- > 0;
var spy = { valueOf: () => (tell("valueOf"), 1), toString: () => (tell("toString"), "n") };
var o = {
  get n() { tell("get n"); return 5 }, set n(value) { tell("set n", name(value)) },
  get next() { tell("get next"); return o }, get none() { tell("get none") },
  get self() { tell("get self"); return function (value) { "use strict"; tell("this", name(this), name(value), arguments.length); return this } },
};
var scope = new Proxy({ a: 7 }, { has: (target, key) => (tell("has", key), key in target) });
Object.defineProperty(globalThis, "outer", { get: () => (tell("get outer"), 9), set: () => tell("set outer") });
// A function's text differs, which the preload hides.
Function.prototype[Symbol.toPrimitive] = () => "function";
`;
