/**
 * Wraps a node's command for a graceful stop, which sends SIGTERM to all its processes. A plain shell
 * would die of it at once and end the life while the server is still shutting down; this one waits.
 */
export function launchScript(command: string): string {
  return `trap 'status=$?; wait; exit $status' TERM\n${command}`;
}
