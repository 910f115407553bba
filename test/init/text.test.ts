import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { parse } from "yaml";
import { plain } from "../../src/app/init/draft.js";
import { matcherOf } from "../../src/app/init/learn/study.js";
import { typescriptText } from "../../src/app/init/typescript-text.js";
import { yamlText } from "../../src/app/init/yaml-text.js";
import { parseTemplate } from "../../src/base/template.js";
import { phrasesAbout, phrasesOf } from "../../src/log/templates/phrases.js";
import { parseEnvFile } from "../../src/system/files/env-file.js";
import { interpolate } from "../../src/system/files/interpolation.js";
import { parseYaml } from "../../src/system/files/yaml-source.js";
import { loadSystem } from "../../src/system/load.js";
import { scratch } from "../support/scratch.js";

const PIECES = [
  ..."{}$%\\'\"#:,[]()*&!|>-. \t\n\r\x1b\u2028é😀\ue000",
  "node",
  "{ip}",
  "null",
  "1.10",
  "n2",
  "lost",
  "10.0.0.2",
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));
const holds = (...args) => fc.assert(fc.property(...args), { seed: 13, numRuns: 1000 });
const reading = (values) => (name) => values[name];

test("plain text holds no placeholder, and comes back as it was", () => {
  holds(awkward, (text) => assert.deepEqual(parseTemplate(plain(text)), { texts: [text], names: [] }));
});

test("any text comes back from YAML, for our reader and for an editor's", () => {
  holds(awkward, (text) => {
    const entries = [
      { path: ["start"], value: text, comment: "why" },
      { path: ["roles", "a", "env"], value: { A: text }, comment: "why" },
      { path: ["chatter"], value: [text, "x".repeat(100)], comment: "why" },
    ];
    const written = yamlText({ entries }, "/monkey.yaml");
    const data = { start: text, roles: { a: { env: { A: text } } }, chatter: entries[2].value };
    assert.deepEqual(parseYaml("f", Buffer.from(written)).data, data);
    assert.deepEqual(parse(written), data);
  });
});

test("any text comes back from TypeScript", () => {
  holds(awkward, (text) => {
    const written = typescriptText({
      entries: [{ path: ["env"], value: { [text]: [text] } }],
    });
    const evaluate = new Function(
      "defineSystem",
      written.replace(/^import.*/, "").replace("export default", "return"),
    );
    assert.deepEqual(
      evaluate((data) => data),
      { env: { [text]: [text] } },
    );
  });
});

test("what is learnt goes into a copy of a description, past its anchors and with its comments", async () => {
  const learned = (accept) => ({
    entries: [
      { path: ["roles", "b", "signals", "leader"], value: "leads" },
      { path: ["proposed", "accept"], value: accept },
      { path: ["proposed", "ignore"], value: [{ pattern: "x", during: ["stop"], example: "x 1" }] },
    ],
  });
  const roles = { a: { count: 1, start: "s", signals: { ready: "r" } } };
  const original =
    "# mine\nignore: old\nroles:\n  a: &a { count: 1, start: s, signals: { ready: r } }\n  b: *a\n";
  const folder = scratch({
    "learnt.yaml": yamlText(learned(true), "/learnt.yaml", original),
    "unread.yaml": yamlText(learned(false), "/unread.yaml", original),
    "mine.ts": `export default ${JSON.stringify({ ignore: "old", roles: { ...roles, b: roles.a } })}`,
    "learnt.ts": typescriptText(learned(true), "mine.ts"),
  });
  assert.match(
    yamlText(learned(true), "/learnt.yaml", original),
    /^# yaml-language-server: \$schema=\S+\.json\n# mine\n/,
  );
  for (const file of ["learnt.yaml", "learnt.ts"]) {
    const system = await loadSystem(join(folder, file));
    assert.deepEqual(
      system.roles.map(({ signals }) => Object.keys(signals)),
      [["ready"], ["ready", "leader"]],
    );
    assert.deepEqual(
      system.ignore.map(({ regex }) => regex.source),
      ["old", "x"],
    );
  }
  assert.equal((await loadSystem(join(folder, "unread.yaml"))).ignore.length, 1);
});

test("variables are filled in as the Compose specification says", () => {
  const fill = (text) => interpolate(text.replaceAll("@", "$"), reading({ SET: "v$SET", EMPTY: "" }));
  const cases = {
    "@SET/@{SET}/@UNSET": "v$SET/v$SET/",
    "@{EMPTY:-d} @{EMPTY-d} @{UNSET-d}": "d  d",
    "@{EMPTY:+r} @{EMPTY+r} @{UNSET+r}": " r ",
    "@{UNSET:-@{EMPTY:-{x}}}!": "{x}!",
    "@{SET:-@{UNSET?never}}@{EMPTY?no}": "v$SET",
    "@@SET @1 @ @": "$SET $1 $ $",
  };
  for (const [text, expected] of Object.entries(cases)) assert.equal(fill(text), expected);
  assert.throws(() => fill("@{EMPTY:?say it}"), /needs the variable EMPTY: say it/);
  assert.throws(() => fill("@{SET/a/b}"), /does not know/);
  assert.throws(() => fill("@{SET"), /never closed/);
  assert.throws(() => fill(`${"@{U:-".repeat(40)}${"}".repeat(40)}`), /nested more than 32/);
  holds(awkward, (text) => assert.equal(fill(text.replaceAll("$", "@@")), text));
});

test("an env file is read as the Compose specification says", () => {
  const lines = [
    ["A=VAL # comment", "VAL"],
    ["B=VAL# not a comment", "VAL# not a comment"],
    ['C="VAL # not" # comment', "VAL # not"],
    ["D='$A'", "$A"],
    [String.raw`E='Let\'s go!'`, "Let's go!"],
    [String.raw`F="{\"a\": \"$A\"}\t\$A"`, '{"a": "VAL"}\t$A'],
    [String.raw`export G = some\tvalue `, String.raw`some\tvalue`],
    ["H=", ""],
    ['I="two\nlines"', "two\nlines"],
    ["SHELL", "sh"],
  ];
  const text = `# title\n\n${lines.map(([line]) => line).join("\n")}\nUNSET`;
  assert.deepEqual(
    [...parseEnvFile("f", text, reading({ SHELL: "sh" })).values()],
    lines.map(([, value]) => value),
  );

  assert.throws(() => parseEnvFile("f", 'A=1\nB="open', reading({})), /f:2: B has a quote/);
  assert.throws(() => parseEnvFile("f", "two words", reading({})), /f:1: this line is not NAME=VALUE/);
  assert.throws(() => parseEnvFile("f", `A=aa${"\nA=$A$A".repeat(40)}`, reading({})), /more than 1 MiB/);
  holds(awkward, (value) => {
    const written = value.replace(/["\\$]/g, "\\$&");
    assert.equal(parseEnvFile("f", `A="${written}"\n`, reading({})).get("A"), value);
  });
});

test("each pattern that is made of a line matches it, and one about a peer matches no other peer", () => {
  const [peer, other] = [2, 3].map((at) => ({ names: { node: `n${at}`, ip: `10.0.0.${at}` } }));
  holds(awkward, awkward, (before, after) => {
    const message = `${before} peer n2 went ${after}`;
    const about = phrasesAbout(message, peer);
    assert.ok(about.length > 0);
    for (const phrase of [...phrasesOf(message), ...about])
      assert.ok(matcherOf(phrase, peer)({ message }), phrase);
    for (const phrase of about) assert.ok(!matcherOf(phrase, other)({ message }), phrase);
  });
});
