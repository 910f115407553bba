import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

function findRoot(folder: string): string {
  return existsSync(join(folder, "package.json")) ? folder : findRoot(dirname(folder));
}

const ROOT = findRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that ships with the package, whether this code runs from `src/` or from `dist/`. */
export function packageFile(...parts: readonly string[]): string {
  return join(ROOT, ...parts);
}
