// Shows a life files at paths of its choosing, in its own mount namespace, and leaves the machine as it is.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { commandLine, quote } from "../../../base/shell-words.js";
import type { GivenFile } from "./given-files.js";

const MOUNT = "mount --no-mtab";
/** Each entry of a folder that is stood in for takes a mount. */
const MAX_ENTRIES = 2000;

interface MappingRoots {
  readonly cwd: string;
  readonly spare: string;
  /** The folders that the life has to itself. */
  readonly volatile: readonly string[];
}

function nearestFolder(path: string): string {
  const folder = dirname(path);
  return existsSync(folder) ? folder : nearestFolder(folder);
}

export function bindEntry(from: string, to: string): string {
  const field = (path: string): string =>
    path.replace(/[ \t\n\\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `${field(from)} ${field(to)} none rbind,nofail\n`;
}

/** Fills `copy` with a place for each entry of `folder`, and returns the table that mounts them there. */
function standIn(folder: string, copy: string): string {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (entries.length > MAX_ENTRIES)
    throw new Error(`cannot map a file into ${folder}: it has more than ${MAX_ENTRIES} entries`);
  const table = entries.map((entry) => {
    const [from, to] = [join(folder, entry.name), join(copy, entry.name)];
    if (existsSync(to)) return "";
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else if (entry.isDirectory()) mkdirSync(to);
    else writeFileSync(to, "");
    return entry.isSymbolicLink() ? "" : bindEntry(from, to);
  });
  return table.join("");
}

function mapFile({ path, content }: GivenFile, scratch: string, { volatile }: MappingRoots): string {
  const above = nearestFolder(path);
  const folder = realpathSync(above);
  const copy = join(scratch, "copy");
  const file = join(copy, relative(above, path));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  if (volatile.some((own) => `${folder}/`.startsWith(`${own}/`)))
    return `mkdir -p ${quote(dirname(path))} && cp ${commandLine([file, path])}`;
  if (statSync(path, { throwIfNoEntry: false })) return `${MOUNT} --bind ${commandLine([file, path])}`;
  // A mount needs something to cover. So the nearest folder gets a stand-in, which has all its entries and one more.
  const table = join(scratch, "table");
  writeFileSync(table, standIn(folder, copy));
  const fill = `${MOUNT} --bind ${commandLine([copy, copy])} && ${MOUNT} --all --fstab ${quote(table)}`;
  if (folder !== "/") return `${fill} && ${MOUNT} --rbind ${commandLine([copy, folder])}`;
  return `${fill} && cd ${quote(copy)} && PATH="$PATH:/usr/sbin:/sbin" pivot_root . . && umount --no-mtab --lazy .`;
}

/** Prepares the files in the spare folder, and returns the shell line that maps them in. */
export function mappingScript(files: readonly GivenFile[], grounds: MappingRoots): string {
  if (files.length === 0) return "";
  const mapped = join(grounds.spare, "mapped");
  // The last life's mounts were in its own namespace, so here there is nothing but the places for them.
  rmSync(mapped, { recursive: true, force: true });
  mkdirSync(mapped);
  const steps = files.map((file) => mapFile(file, mkdtempSync(`${mapped}/`), grounds));
  return [`${MOUNT} --make-rprivate /`, ...steps, `cd ${quote(grounds.cwd)}`].join(" && ");
}
