import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

test(
  "a Python cluster runs from plain YAML, in a folder with an awkward name",
  needsProgram("python3"),
  async () => {
    const folder = join(scratch(), "it's $a (b)");
    cpSync(packageFile("test/fixtures/python"), folder, { recursive: true });
    const run = await monkey(0, ["run", folder, "--once", "--seed", "python"]);
    assert.ok(run.summary.passed >= 30);
    assert.match(run.stdout, /ignored \d+ lines: \/ERROR: connection refused\//);
  },
);
