import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { parse } from "yaml";
import { parseArguments } from "../../src/app/cli/arguments.js";
import { allCommands, COMMANDS } from "../../src/app/cli/commands/index.js";
import { packageFile } from "../../src/base/package-files.js";
import { scratch } from "../support/scratch.js";
import { blocksIn, PAGES } from "./pages.js";

const MANUAL = PAGES.map(({ file }) => readFileSync(packageFile(file), "utf8")).join("\n");

test("every link leads somewhere, and the README's lead to every page", () => {
  const broken = PAGES.flatMap(({ file, links }) =>
    links.flatMap((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? posix.join(posix.dirname(file), path) : file;
      const isThere = anchor
        ? PAGES.find((page) => page.file === target)?.anchors.includes(anchor)
        : existsSync(packageFile(target));
      return isThere || link.startsWith("https:") ? [] : `${file}: ${link}`;
    }),
  );
  assert.deepEqual(broken, []);
  const linked = PAGES[0].links.map((link) => link.split("#")[0]);
  assert.deepEqual(
    PAGES.slice(1).flatMap(({ file }) => (linked.includes(file) ? [] : file)),
    [],
  );
});

test("every command line is one that the program takes", async () => {
  let count = 0;
  for (const { content, place } of blocksIn("sh"))
    for (const [, line] of content
      .replaceAll("\\\n", "")
      .matchAll(/^(?:\w+=\S+ )*(?:npx )?fuzzy-monkey (.*)/gm)) {
      const [name, ...words] = line.match(/'[^']*'|"[^"]*"|\S+/g);
      const end = words.findIndex((word) => /^([#|&>]|<\()/.test(word));
      const command = await COMMANDS.get(name)?.();
      assert.doesNotThrow(
        () => parseArguments(command, end < 0 ? words : words.slice(0, end)),
        `${place}: ${line}`,
      );
      count++;
    }
  assert.ok(count > 30);
});

test("every flag and every export is in the manual", async () => {
  const flags = (await allCommands()).flatMap(({ flags }) => Object.keys(flags).map((name) => `--${name}`));
  const { exports } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
  const exported = Object.values(exports).flatMap(({ types }) => {
    const declarations = readFileSync(packageFile(types), "utf8");
    const listed = [...declarations.matchAll(/^export (?:type )?\{(.*?)\}/gms)].flatMap(
      ([, names]) => names.match(/\w+(?= *(,|$))/g) ?? [],
    );
    return [
      ...listed,
      ...[...declarations.matchAll(/^export (?:declare )?\w+ (\w+)/gm)].map(([, name]) => name),
    ];
  });
  assert.ok(exported.includes("defineTest"));
  assert.deepEqual(
    [...flags, ...exported].filter((name) => !new RegExp(`${name}(?![\\w-])`).test(MANUAL)),
    [],
  );
});

test("every piece of a description fits the schema", () => {
  const schema = JSON.parse(readFileSync(packageFile("dist/monkey.schema.json"), "utf8"));
  const validate = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(schema);
  const pieces = blocksIn("yaml")
    .map(({ content, place }) => ({ place, data: parse(content, { merge: true }) }))
    .filter(({ data }) =>
      Object.keys(data).some((key) => key !== "name" && Object.hasOwn(schema.properties, key)),
    )
    .filter(({ data }) => !["sessions", "services"].some((key) => key in data));
  assert.ok(pieces.length > 10);
  for (const { place, data } of pieces)
    assert.ok(validate(data), `${place}: ${JSON.stringify(validate.errors)}`);
});

test("every example in TypeScript that imports the package type-checks against it", () => {
  const examples = blocksIn("ts").filter(({ content }) => /from "fuzzy-monkey/.test(content));
  const files = Object.fromEntries(
    examples.map(({ place, content }) => [`${place.replace(/\W/g, "-")}.mts`, content]),
  );
  const cwd = scratch(files);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(packageFile("."), join(cwd, "node_modules/fuzzy-monkey"));
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023".split(" ");
  const { status, stdout } = spawnSync(
    packageFile("node_modules/.bin/tsc"),
    [...flags, ...Object.keys(files)],
    { cwd, encoding: "utf8" },
  );
  assert.ok(examples.length > 5);
  assert.equal(status, 0, stdout);
});
