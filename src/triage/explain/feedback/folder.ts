// A folder of feedback: `NAME.json` for each report, and `builds/ID.json` for each build.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../../../base/errors.js";
import { formatSize } from "../../../base/size.js";
import { Damage, MOST_BYTES, parseBuild, parseReport } from "./schema.js";
import type { Build, Report } from "./sites.js";

const ENDING = ".json";

export const buildsPath = (folder: string): string => join(folder, "builds");
export const buildPath = (folder: string, id: string): string => join(buildsPath(folder), id + ENDING);
export const reportPath = (folder: string, name: string | number): string => join(folder, name + ENDING);

export function holdsReports(folder: string): boolean {
  return existsSync(buildsPath(folder));
}

export function reportNames(folder: string): string[] {
  return readdirSync(folder)
    .flatMap((name) => (name.endsWith(ENDING) && !name.startsWith(".") ? name.slice(0, -ENDING.length) : []))
    .sort();
}

function read(path: string, mostBytes: number): string {
  try {
    if (statSync(path).size > mostBytes) throw new Error(`it is larger than ${formatSize(mostBytes)}`);
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new Damage(codeOf(error) === "ENOENT" ? "it is missing" : messageOf(error));
  }
}

export function readReport(folder: string, name: string | number): Report {
  return parseReport(read(reportPath(folder, name), MOST_BYTES.report));
}

export function readBuild(folder: string, id: string): Build {
  try {
    return parseBuild(read(buildPath(folder, id), MOST_BYTES.build));
  } catch (error) {
    throw new Damage(`its build ${buildPath(folder, id)}: ${messageOf(error)}`);
  }
}
