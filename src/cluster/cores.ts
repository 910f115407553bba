import { quote } from "../shell-words.js";

/** A script that runs `action` with `$core` set to each core file in these folders. */
export function forEachCore(folders: readonly string[], action: string): string {
  const paths = folders.map((folder) => `${quote(folder)}/core ${quote(folder)}/core.*`);
  // An ELF file whose type is 4.
  return `for core in ${paths.join(" ")}; do
  [ -f "$core" ] && case $(od -An -tx1 -N17 "$core" | tr -d ' \\n') in 7f454c46*04) ${action};; esac
done; :`;
}
