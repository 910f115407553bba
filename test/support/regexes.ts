import fc from "fast-check";

const ATOMS = [
  ..."aabbcK1 é-",
  "ab",
  "abc",
  "🐒",
  ".",
  "\\.",
  "\\d",
  "\\w",
  "\\s",
  "\\S",
  "\\W",
  "[ab]",
  "[^a]",
  "[a-z]",
  "[é1]",
  "\\n",
  "\\u212a",
  "^",
  "$",
  "\\b",
  "\\B",
];
const REPEATS = ["*", "+", "?", "+?", "{2}", "{0,2}", "{2,}", "{1,3}"];

const { source } = fc.letrec((tie) => {
  const part = tie("source");
  return {
    source: fc.oneof(
      { maxDepth: 4, depthSize: "medium" },
      { weight: 3, arbitrary: fc.constantFrom(...ATOMS) },
      { weight: 5, arbitrary: fc.array(part, { minLength: 2, maxLength: 4 }).map((parts) => parts.join("")) },
      {
        weight: 2,
        arbitrary: fc.array(part, { minLength: 2, maxLength: 3 }).map((parts) => `(?:${parts.join("|")})`),
      },
      {
        weight: 3,
        arbitrary: fc
          .tuple(part, fc.constantFrom(...REPEATS))
          .map(([body, repeat]) => `(?:${body})${repeat}`),
      },
      fc.tuple(fc.constantFrom("?=", "?!", "?<=", "?<!"), part).map(([kind, body]) => `(${kind}${body})`),
    ),
  };
});

/** Regexes of every construct but backreferences, over a few characters, so that they often match `lines`. */
export const regexes = fc
  .tuple(source, fc.constantFrom("", "", "i", "u", "iu", "s", "m"))
  .map(([text, flags]) => new RegExp(text, flags));

export const lines = fc.string({
  unit: fc.constantFrom(..."aaabbbcAkK11 .-éÉ\u212a\u00a0🐒", "ab", "abc"),
  maxLength: 7,
});
