import {
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { codeOf, HarnessError, messageOf, UsageError } from "../base/errors.js";

const LOGS = "logs";
const LATEST = join(LOGS, "latest");

const FILES = {
  summary: "summary.json",
  journal: "journal.jsonl",
  clusterLog: "cluster.log",
  controllerLog: "controller.jsonl",
  history: "history.jsonl",
  setup: "run.json",
  junit: "junit.xml",
  markdown: "summary.md",
  report: "report.html",
  evidence: "evidence",
  earlier: "earlier",
  shrunk: "shrunk",
  jobs: "jobs",
  feedback: "feedback",
} as const;

/** The paths in a run's folder. */
export type RunFolder = Readonly<Record<keyof typeof FILES | "path", string>>;

export function folderAt(path: string): RunFolder {
  const files = Object.entries(FILES).map(([key, name]) => [key, join(path, name)]);
  return { path, ...Object.fromEntries(files) } as RunFolder;
}

/** Node's own recursive `mkdir` spins for ever where a folder cannot be made, as under `/proc`. */
export function makeFolder(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** Takes a folder for a run, unless it holds one. Creating the journal is what no two runs can both do. */
function claim(path: string): RunFolder | undefined {
  const folder = folderAt(path);
  try {
    makeFolder(path);
    if (Object.values(FILES).some((name) => existsSync(join(path, name)))) return undefined;
    writeFileSync(folder.journal, "", { flag: "wx" });
    return folder;
  } catch (error) {
    if (codeOf(error) === "EEXIST" && existsSync(folder.journal)) return undefined;
    throw new UsageError(
      `cannot write the run to ${path} (${messageOf(error)}). Choose another folder with --out.`,
    );
  }
}

function pointLatestAt(path: string): void {
  if (lstatSync(LATEST, { throwIfNoEntry: false })?.isSymbolicLink() === false) return;
  symlinkSync(basename(path), `${path}.latest`);
  renameSync(`${path}.latest`, LATEST);
}

export function createRunFolder(out: string | undefined, systemName: string): RunFolder {
  if (out !== undefined) {
    const folder = claim(out);
    if (!folder)
      throw new UsageError(`${out} already holds a run, which is never overwritten. Choose another --out.`);
    return folder;
  }
  const time = new Date().toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "-");
  const name = `${time}_${systemName.replace(/[^\w-]+/g, "-").slice(0, 40)}`;
  for (let copy = 1; ; copy++) {
    const folder = claim(join(LOGS, copy === 1 ? name : `${name}-${copy}`));
    if (!folder) continue;
    pointLatestAt(folder.path);
    return folder;
  }
}

/** The folder of a run that has begun. A link is followed now, as it may point elsewhere later. */
export function openRunFolder(given = LATEST): RunFolder {
  if (!existsSync(given)) throw new UsageError(`${given} does not exist. Name the folder of a run.`);
  if (!existsSync(folderAt(given).journal))
    throw new UsageError(`${given} is not the folder of a run: it has no ${FILES.journal}.`);
  return folderAt(lstatSync(given).isSymbolicLink() ? relative(".", realpathSync(given)) || "." : given);
}

/** Writes a file whole or not at all, even beside another process that writes the same one. */
export function writeWhole(file: string, text: string): void {
  const part = `${file}.${process.pid}.part`;
  try {
    writeFileSync(part, text);
    renameSync(part, file);
  } catch (error) {
    rmSync(part, { force: true });
    throw new HarnessError(`cannot write ${file}: ${messageOf(error)}`);
  }
}

/** With regexes and functions as text. */
export function storedTextOf(value: unknown): string {
  const asText = (_: string, part: unknown): unknown =>
    part instanceof RegExp ? String(part) : typeof part === "function" ? "(function)" : part;
  return JSON.stringify(value, asText, 2);
}

export function writeJson(file: string, value: unknown): void {
  writeWhole(file, `${storedTextOf(value)}\n`);
}
