import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import { suggest } from "../../base/spelling.js";
import { isDescriptionFile } from "./bank-files.js";

const DEFAULT_FILES = ["monkey.yaml", "monkey.yml", "monkey.config.ts", "monkey.config.js"];

export function descriptionIn(folder: string): string | undefined {
  return DEFAULT_FILES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

/** The description's file, from a file, a folder, or the name of a shipped system. */
export function locateSystem(system: string | undefined): string {
  const path = system ?? ".";
  const found = existsSync(path) ? statSync(path) : undefined;
  const own = found?.isDirectory() ? descriptionIn(path) : found?.isFile() && isDescriptionFile(path) && path;
  const shipped = readdirSync(packageFile("systems"));
  const file = own || (shipped.includes(path) && descriptionIn(packageFile("systems", path)));
  if (file) return file;
  if (found?.isDirectory()) {
    const where = system === undefined ? "this folder" : system;
    throw new UsageError(
      `${where} has no monkey.yaml or monkey.config.ts. Name a description, or a shipped system: ${shipped.join(", ")}.`,
    );
  }
  if (found) throw new UsageError(`${path} is not a description: it must be a .yaml, .ts or .js file.`);
  if (isDescriptionFile(path) || path.includes("/")) throw new UsageError(`${path} does not exist.`);
  throw new UsageError(`"${path}" is not a file, a folder or a shipped system. ${suggest(path, shipped)}`);
}
