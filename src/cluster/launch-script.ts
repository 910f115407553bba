import { quote } from "../shell-words.js";

/** Lets a process that crashes leave a core file, of at most 256 MiB, for the audit to find. */
const MAX_CORE_BLOCKS = 524_288;

// Succeeds while another live process is in this shell's process group. It starts none itself.
const OTHERS_REMAIN = `others_remain() {
  for stat in /proc/[0-9]*/stat; do
    read -r line <"$stat" && set -- \${line##*) } && [ "$3" = $$ ] && [ "$1" != Z ] &&
      [ "$stat" != /proc/$$/stat ] && return
  done
  return 1
}`;

/**
 * Wraps a node's command for a graceful stop, which sends SIGTERM to all its processes. A shell dies of that
 * at once, which would end the life while the server behind it is still shutting down. So the inner shell
 * waits for the command, to pass its status on, and the outer one for whatever a wrapper script has left.
 * The outer shell must lead its process group.
 */
export function launchScript(command: string): string {
  const inner = `trap 'status=$?; wait; exit $status' TERM; ${command}`;
  return `${OTHERS_REMAIN}
ulimit -S -c ${MAX_CORE_BLOCKS} 2>/dev/null
trap 'status=$?; while others_remain; do sleep 0.02; done 2>/dev/null; exit $status' TERM
sh -c ${quote(inner)}
exit $?`;
}
