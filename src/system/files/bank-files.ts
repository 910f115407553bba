// Which files of `tests-bank/`, `audits/` and `workloads/` are read, and which are refused as they would not be.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { Source } from "../../base/schema/source.js";

export const YAML_FILE = /\.ya?ml$/i;
const MODULE_FILE = /(?<!\.d)\.[cm]?[jt]s$/;
/** Names that are meant as a description, and are none. */
const NEARLY_READ = /(?:(?<!\.d)\.[cm]?[jt]sx?|\.ya?ml\.txt|\.yam|\.ymal)$/i;
const SCRIPT = /^[^._].*\.(?:sh|bash|py|rb|pl)$/;

export function isDescriptionFile(file: string): boolean {
  return YAML_FILE.test(file) || MODULE_FILE.test(file);
}

export function filesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const files = readdirSync(folder).filter((file) => isDescriptionFile(file) && !/^[._]/.test(file));
  return files.sort().map((file) => join(folder, file));
}

/** A check that is never run must not look as if it were. A name that starts with `_` or `.` is left out on purpose. */
export function refuseIgnored(folder: string, isBelow = false): void {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (/^[._]|^node_modules$/.test(entry.name)) continue;
    if (entry.isDirectory()) refuseIgnored(path, true);
    else if (
      isBelow ? isDescriptionFile(entry.name) : NEARLY_READ.test(entry.name) && !isDescriptionFile(entry.name)
    )
      throw new UsageError(
        `${path} would be ignored, as only the .ts, .js and .yaml files directly in this folder are read. Move or rename it or, if it is a helper, start its name or its folder's with _.`,
      );
  }
}

/** A script is no audit or test by itself, so one that nothing names would never run. */
export function refuseUnusedScripts(folder: string, description: Source): void {
  const scripts = filesOf(folder).filter((path) => SCRIPT.test(parse(path).base));
  const others = [
    description.file,
    ...["audits", "tests-bank", "workloads"].flatMap((name) => filesOf(join(folder, "..", name))),
  ];
  const texts = (scripts.length > 0 ? others : [])
    .filter((path) => (isDescriptionFile(path) || /\.(?:sh|bash|py|rb|pl)$/.test(path)) && existsSync(path))
    .map((path) => ({ path, text: readFileSync(path, "latin1") }));
  const unused = scripts.find(
    (script) => !texts.some(({ path, text }) => path !== script && text.includes(parse(script).name)),
  );
  if (unused)
    throw new UsageError(
      `${unused} would be ignored, as a script is not run unless an audit or a test names it. Name it in the run of an audit, or start its name with _.`,
    );
}

function filesOf(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(folder).map((name) => join(folder, name))
    : [];
}
