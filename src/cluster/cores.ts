import type { Machine } from "../backends/backend.js";
import { quote } from "../base/shell-words.js";
import type { Node } from "./node.js";

/** Only cores that are newer than this file count. */
function stampOf({ spare }: Machine): string {
  return quote(`${spare}/cores-since`);
}

/** `folders` are words for the shell. */
function forEachCore(folders: readonly string[], action: string): string {
  const paths = folders.map((folder) => `${folder}/core ${folder}/core.*`);
  // An ELF file whose type is 4.
  return `for core in ${paths.join(" ")}; do
  [ -f "$core" ] && case $(od -An -tx1 -N17 "$core" | tr -d ' \\n') in 7f454c46*04) ${action};; esac
done; :`;
}

/** The node's folder, and two levels below it. */
function ownFolders({ dir }: Machine): string[] {
  return ["", "/*", "/*/*"].map((below) => quote(dir) + below);
}

/** A script that lists each core file that counts. `workingFolders` are words for the shell. */
export function coresScript(
  machine: Machine,
  otherFolders: readonly string[],
  workingFolders: readonly string[] = [],
): string {
  const folders = [...ownFolders(machine), ...otherFolders.map((folder) => quote(folder)), ...workingFolders];
  const path = 'case $core in /proc/*) readlink -f "$core";; *) echo "$core";; esac';
  return forEachCore(folders, `[ "$core" -nt ${stampOf(machine)} ] && echo "C $(${path})"`);
}

/** Those of a shell in the node and, where `/proc` shows no other node's, of its processes. */
export function workingFoldersOf({ scope: { session, pids } }: Pick<Node, "scope">): string[] {
  return ['"$PWD"', ...(session === undefined && pids === undefined ? ["/proc/[0-9]*/cwd"] : [])];
}

export function parseCores(output: string): string[] {
  return [...new Set([...output.matchAll(/^C (.*)$/gm)].map(([, path = ""]) => path))];
}

/** The cores so far no longer count. Only those in the node's own folder are removed, to free its disk. */
export async function excuseCores(machine: Machine): Promise<void> {
  await machine.runScript(
    "put the core files aside",
    `touch ${stampOf(machine)} && ${forEachCore(ownFolders(machine), 'rm -f "$core"')}`,
  );
}
