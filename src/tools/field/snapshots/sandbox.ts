// Confines a playback with util-linux alone: it sees no network and no other process, and can write to no file system.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, messageOf, Unavailable } from "../../../base/errors.js";
import type { CopyLimits } from "./snapshot.js";

// A mount that another covers cannot be changed, and cannot be reached either. /proc is still the outer one,
// so it has the process id that the coordinator knows. Without capabilities, no mount can be changed back.
const SCRIPT = `exec 2>&1
read -r pid _ </proc/self/stat && echo "copy $pid" || exit
echo 1000 >/proc/self/oom_score_adj
while read -r _ place _; do
  case $place in *\\\\*) place=$(printf %b "$(printf %s "$place" | sed 's/\\\\/\\\\0/g')") ;; esac
  why=$(mount --no-mtab -o remount,bind,ro "$place" 2>&1) || ! test -w "$place" ||
    { echo "trouble cannot make $place read-only:" $why; exit 1; }
done <<END
$(grep -v '^[^ ]* [^ ]* [^ ]* ro[ ,]' /proc/self/mounts)
END
ulimit -d "$1" && ulimit -c 0 || exit
shift
exec setpriv --no-new-privs --bounding-set=-all --inh-caps=-all "$@"`;
const NAMESPACES = ["--user", "--map-root-user", "--mount", "--net", "--ipc", "--uts", "--pid"];
const PROBE_LIMIT_MS = 60_000;

/** The process that this starts leads a group, and takes the confined one with it when it or its parent dies. */
export function confined(
  command: readonly string[],
  { memoryBytes, nice }: Omit<CopyLimits, "maxTimeMs">,
): string[] {
  return [
    ...[
      "setpriv",
      "--pdeathsig",
      "KILL",
      "nice",
      "-n",
      `${nice}`,
      "unshare",
      ...NAMESPACES,
      "--fork",
      "--kill-child",
    ],
    ...["sh", "-c", SCRIPT, "sh", `${Math.ceil(memoryBytes / 1024)}`, ...command],
  ];
}

export async function requireSandbox(): Promise<void> {
  const refuse = (why: string): Error => new Unavailable(`a playback cannot be confined here: ${why}`);
  if (process.platform !== "linux") throw refuse("that needs Linux");
  const [program = "", ...args] = confined(["true"], { memoryBytes: 1e9, nice: 0 });
  await promisify(execFile)(program, args, { timeout: PROBE_LIMIT_MS }).catch(
    (error: { stdout?: string; stderr?: string }) => {
      const said = `${error.stdout}${error.stderr}`
        .trim()
        .split("\n")
        .at(-1)
        ?.replace(/^trouble /, "");
      throw refuse(codeOf(error) === "ENOENT" ? "that needs util-linux" : said || messageOf(error));
    },
  );
}
