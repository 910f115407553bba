import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { PAGES } from "../docs/pages.js";
import { BIN } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

/** By the word after a block's language. Installing has none, and is left to scripts/try-package. */
const STATUSES = { step: 0, fails: 1 };

test("the tutorial leads from nothing to a shrunk failure, and to its fix", () => {
  const cwd = scratch({ "package.json": "{}" });
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(packageFile("."), join(cwd, "node_modules/fuzzy-monkey"));
  symlinkSync(BIN, join(cwd, "node_modules/.bin/fuzzy-monkey"));
  const env = { ...process.env, npm_config_offline: "true", npm_config_local_prefix: cwd };
  const { blocks } = PAGES.find(({ file }) => file === "docs/tutorial.md");
  let printed = "";
  for (const { language, name, content, place } of blocks.filter((block) => block.name))
    if (language !== "sh") writeFileSync(join(cwd, name), content);
    else {
      const { status, stdout, stderr } = spawnSync("sh", ["-ec", content], { cwd, env, encoding: "utf8" });
      assert.equal(status, STATUSES[name], `${place}\n${stdout}${stderr}`);
      printed += stdout;
    }
  assert.match(printed, /cannot back up the journal.*\ncrash,crash fails 5 of 5.*\nPASSED: 1 passed/s);
});
