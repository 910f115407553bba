import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "monkey-test-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new folder with these files in it, removed when the test file ends. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(root, "t"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
