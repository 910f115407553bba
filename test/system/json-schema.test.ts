import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import Ajv from "ajv";
import { parse } from "yaml";
import { packageFile } from "../../src/base/package-files.js";

const schema = JSON.parse(readFileSync(packageFile("dist/monkey.schema.json"), "utf8"));
const validate = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(schema);
const isValid = (text) => validate(parse(text, { merge: true }));
const LEAST = "start: ./server\nsignals: { ready: up }\n";

test("every description in the package is valid", () => {
  const files = ["systems", "examples", "bench"].flatMap((folder) =>
    readdirSync(packageFile(folder), { recursive: true }).flatMap((file) =>
      file.endsWith("monkey.yaml") ? packageFile(folder, file) : [],
    ),
  );
  assert.ok(files.length >= 5);
  for (const file of files)
    assert.ok(isValid(readFileSync(file, "utf8")), `${file}: ${JSON.stringify(validate.errors)}`);
});

test("the short forms are valid, and so is a key with nothing after it", () => {
  for (const more of [
    "ignore: one line",
    "ignore:",
    "timeout: 5s",
    "nodes: '3'",
    "stop: [kill, 1]",
    "quorum: 2",
  ])
    assert.ok(isValid(LEAST + more), more);
});

test("what the loader would refuse is marked", () => {
  for (const more of [
    "nodez: 3",
    "nodes: 0",
    "backend: podman",
    "quorum: most",
    "quiet: 500",
    "probes: { leeder: 'true' }",
    "roles: { db: { start: x } }",
    "audits: [{ name: a, run: x, expect: exactly-two }]",
    "audits: [{ run: x, expect: all }]",
    "tests: [{ name: t, needs: [magic], steps: [stop] }]",
  ])
    assert.ok(!isValid(LEAST + more), more);
});

test("each key of a description is explained", () => {
  const unexplained = Object.entries(schema.properties).flatMap(([key, { description }]) =>
    description ? [] : key,
  );
  assert.deepEqual(unexplained, []);
});
