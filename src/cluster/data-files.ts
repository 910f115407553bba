// A node's folder, as it is seen from outside the node.

import type { Machine } from "../backends/backend.js";
import { quote } from "../base/shell-words.js";

const OURS = ".fuzzy-monkey-";
export const BALLAST = `${OURS}ballast`;
/** Left in a folder by `init`, once that has run to its end. */
export const INIT_MARK = `${OURS}init`;

const MAX_FILES_LISTED = 10_000;

export interface DataFile {
  /** From the node's folder. */
  readonly path: string;
  readonly bytes: number;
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
