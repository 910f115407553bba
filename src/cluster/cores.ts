import { quote } from "../shell-words.js";
import type { Machine } from "./backend.js";

/** Only cores that are newer than this file count. */
function stampOf({ spare }: Machine): string {
  return quote(`${spare}/cores-since`);
}

function forEachCore(folders: readonly string[], action: string): string {
  const paths = folders.map((folder) => `${quote(folder)}/core ${quote(folder)}/core.*`);
  // An ELF file whose type is 4.
  return `for core in ${paths.join(" ")}; do
  [ -f "$core" ] && case $(od -An -tx1 -N17 "$core" | tr -d ' \\n') in 7f454c46*04) ${action};; esac
done; :`;
}

/** A script for the node, which prints `C` and the path of each core file that counts. */
export function coresScript(machine: Machine, otherFolders: readonly string[]): string {
  return forEachCore(
    [machine.dir, ".", ...otherFolders],
    `[ "$core" -nt ${stampOf(machine)} ] && echo "C $core"`,
  );
}

/** The cores so far no longer count. Only those in the node's own folder are removed, to free its disk. */
export async function pardonCores(machine: Machine): Promise<void> {
  await machine.tend(
    "put the core files aside",
    `touch ${stampOf(machine)} && ${forEachCore([machine.dir], 'rm -f "$core"')}`,
  );
}
