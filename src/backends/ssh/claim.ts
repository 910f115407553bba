// A run's hold on a host: one folder, which is also the lock, and the tags of the run's processes.
import { randomInt } from "node:crypto";
import { quote } from "../../base/shell-words.js";

/** The same for every user and every run, so that only one can make it. It outlasts a boot. */
export const HOME = "/var/tmp/fuzzy-monkey";
export const SCRIPT = `${HOME}/host.sh`;
/** The copy of the description's folder has that folder's mode, so it is kept in one that is closed to others. */
export const COPIES = `${HOME}/copies`;
export const HERE = `${COPIES}/here`;
export const TOOL_PATH = "PATH=$PATH:/usr/sbin:/sbin";
/** A host that hears nothing from the controller for so long undoes everything. */
export const LEASE_SECONDS = 20;

/**
 * A process is tagged by its limit on file locks, which Linux shows to all and no longer enforces. That
 * needs no root, and unlike a process group or a variable it stays with a daemon however it detaches.
 */
export interface Claim {
  /** Also the tag of what the harness runs for itself. */
  readonly id: number;
  /** The tag of a node's own programs. */
  readonly node: number;
  /** The tag of the commands that are run in a node. */
  readonly visitor: number;
}

/** The flag is `-x` in bash and `-w` in dash. */
export const TAG_FUNCTION = 'tag() { ulimit -S -x "$1" 2>/dev/null || ulimit -S -w "$1"; }';

export function newClaim(): Claim {
  const id = randomInt(1e9, 2e9);
  return { id, node: id + 1, visitor: id + 2 };
}

/** Ends a script unless the run still holds the host, so that no fault comes after the undoing. */
export function whileHeld({ id }: Claim): string {
  return `[ -e ${HOME}/held-${id} ] || { echo "the run no longer holds this host" >&2; exit 97; }`;
}

/** A call of a function of the host's script. */
export function hostCall(...words: readonly (string | number)[]): string {
  return `sh ${SCRIPT} ${words.map((word) => quote(`${word}`)).join(" ")}`;
}

/** Something that is done to a host, with what takes it back. `undo` must bear running at any time, and twice. */
export interface Change {
  /** Changes are undone in the order of their names. */
  readonly name: string;
  readonly script: string;
  readonly undo: string;
}

/** The undoing is put on record first. */
export function changeScript({ name, script, undo }: Change): string {
  const file = quote(`${HOME}/undo/${name}`);
  return `printf '%s\\n' ${quote(undo)} >${file} || exit\n${script}`;
}

/** Anyone can make that folder, so this comes before its script is run over a new connection. */
export const IF_OURS = `[ -O ${HOME} ] && [ ! -h ${HOME} ] || { echo "${HOME} belongs to another user" >&2; exit 1; }`;

/** Undoes all, if this claim is still on the host. */
export function releaseScript(id: number): string {
  return `[ -e ${HOME}/held-${id} ] || [ -e ${HOME}/ending-${id} ] || exit 0
${IF_OURS}
${hostCall("undo")}`;
}

export function nodeFolders(node: string): { home: string; dir: string; spare: string; here: string } {
  const home = `${HOME}/${node}`;
  return { home, dir: `${home}/data`, spare: `${home}/spare`, here: HERE };
}
