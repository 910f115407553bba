// What is done to a node's folder from outside the node.

import type { Machine } from "../backends/backend.js";
import { HarnessError } from "../base/errors.js";
import { quote } from "../base/shell-words.js";

const OURS = ".fuzzy-monkey-";
const BALLAST = `${OURS}ballast`;
/** Left in a folder by `init`, once that has run to its end. */
export const INIT_MARK = `${OURS}init`;

const MAX_FILES_LISTED = 10_000;

export interface DataFile {
  /** From the node's folder. */
  readonly path: string;
  readonly bytes: number;
}

export type Damage = { readonly truncateTo: number } | { readonly flipBit: number };

/** Only for a folder that is a file system of its own. */
export async function setBallast(machine: Machine, isFull: boolean): Promise<void> {
  const file = quote(`${machine.dir}/${BALLAST}`);
  const isOwn = `[ "$(stat -c %d ${quote(machine.dir)})" != "$(stat -c %d ${quote(machine.spare)})" ]`;
  await machine.runScript(
    "fill or free the disk",
    isFull
      ? `${isOwn} && { cat /dev/zero >>${file} 2>/dev/null; test -e ${file} && ! { head -c 65536 /dev/zero >>${file}; } 2>/dev/null; }`
      : `rm -f ${file}`,
  );
}

/** The regular files in the folder, by name. No symbolic link is followed. */
export async function filesOf(machine: Machine): Promise<DataFile[]> {
  const find = `find . -type f ! -name '${OURS}*' -exec wc -c {} + 2>/dev/null`;
  const listing = await machine.runScript(
    "list the files",
    `cd ${quote(machine.dir)} && ${find} | head -n ${MAX_FILES_LISTED}`,
  );
  return [...listing.matchAll(/^ *(\d+) \.\/(.+)$/gm)]
    .map(([, bytes, path = ""]) => ({ path, bytes: Number(bytes) }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function moveAll(from: string, to: string): string {
  return `find ${from} -mindepth 1 -maxdepth 1 ! -name ${BALLAST} -exec sh -c 'mv "$@" "$0"' ${to} {} +`;
}

/** Something taken from a node's folder and put by, until it is restored or discarded. */
export interface Stash {
  restore(): Promise<unknown>;
  discard(): Promise<unknown>;
}

let stashes = 0;

function stashOf(machine: Machine, restore: (path: string) => string): Stash & { readonly path: string } {
  const path = quote(`${machine.spare}/stash${++stashes}`);
  return {
    path,
    restore: () => machine.runScript("restore the files", `${restore(path)} && rm -rf ${path}`),
    discard: () => machine.runScript("discard the old files", `rm -rf ${path}`),
  };
}

export async function emptyFolder(machine: Machine): Promise<Stash> {
  const dir = quote(machine.dir);
  const clear = `find ${dir} -mindepth 1 -maxdepth 1 ! -name ${BALLAST} -exec rm -rf {} +`;
  const stash = stashOf(machine, (path) => `${clear} && ${moveAll(path, dir)}`);
  await machine.runScript("empty the folder", `mkdir ${stash.path} && ${moveAll(dir, stash.path)}`);
  return stash;
}

export async function damageFile(machine: Machine, path: string, damage: Damage): Promise<Stash> {
  const bytes = (await filesOf(machine)).find((file) => file.path === path)?.bytes;
  if (bytes === undefined)
    throw new HarnessError(`cannot damage ${path}: the node's folder has no such file`);
  const at = "flipBit" in damage ? Math.floor(damage.flipBit / 8) : damage.truncateTo;
  if (at >= bytes) throw new HarnessError(`cannot damage ${path} at byte ${at}: it has only ${bytes}`);
  const file = quote(`${machine.dir}/${path}`);
  const stash = stashOf(machine, (kept) => `cat ${kept} >${file}`);
  const write = `dd of=${file} bs=1 seek=${at}`;
  const flipped = (bit: number): string => `$(( $(od -An -tu1 -j${at} -N1 ${file}) ^ ${1 << (bit % 8)} ))`;
  const harm =
    "flipBit" in damage
      ? `printf "\\\\$(printf %o ${flipped(damage.flipBit)})" | ${write} conv=notrunc`
      : `${write} </dev/null`;
  await machine.runScript("damage a file", `cp ${file} ${stash.path} && ${harm}`);
  return stash;
}
