// What a node has to itself, as on a machine of its own: its temporary folders and its `/dev/log`.
// What the machine's temporary folders hold already stays in sight there, since the system's files may be among it.
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { runTool } from "../tools.js";

const TEMPORARY = ["/tmp", "/var/tmp"];
const MOST_LINKS = 2000;
/** Where the hub and its nodes find the machine's own `/dev` and temporary folders. */
const MACHINE = "/dev/.machine";

// It is put together on /sys and not in the hub's folder, which is removed with all that is below it.
const OWN_DEV = `set -e; mount --no-mtab -t tmpfs -o mode=755 tmpfs /sys; trap 'umount --no-mtab --lazy /sys' EXIT
for folder in /dev ${TEMPORARY.join(" ")}; do
  [ -d $folder ] || continue
  mkdir -p /sys/.machine$folder; mount --no-mtab --rbind $folder /sys/.machine$folder
done
cd /sys; ln -s .machine/dev/* .; rm -f log; : >log; cd /
mount --no-mtab --move /sys /dev; trap - EXIT`;

/** Gives the hub a `/dev` that has a place for `log`, and leaves the machine's as it is. Returns whether that worked. */
export function makeOwnDev(): Promise<boolean> {
  return runTool(["sh", "-c", OWN_DEV]).then(
    () => true,
    () => false,
  );
}

function ownFolder(spare: string, folder: string): string {
  return join(spare, folder.slice(1).replace("/", "-"));
}

export function ownTmp(spare: string): string {
  return ownFolder(spare, "/tmp");
}

export function emptyTemporaryFolders(spare: string): void {
  for (const folder of TEMPORARY) {
    rmSync(ownFolder(spare, folder), { recursive: true, force: true });
    mkdirSync(ownFolder(spare, folder));
    chmodSync(ownFolder(spare, folder), 0o1777);
  }
}

/** Where the hub finds what a node with temporary folders of its own has at this path. */
export function realPathOf(spare: string, path: string): string {
  const folder = TEMPORARY.find((one) => `${path}/`.startsWith(`${one}/`));
  const [, top] = path.slice(folder?.length).split("/");
  return !folder || (top && existsSync(join(folder, top)))
    ? path
    : ownFolder(spare, folder) + path.slice(folder.length);
}

/**
 * Prepares a life's temporary folders, and returns the mounts that put them in place. A folder that `mentions` name is
 * mounted, so that its real path stays what it is. The others are linked.
 */
export function temporaryMounts(spare: string, mentions: string): [from: string, to: string][] {
  return TEMPORARY.filter((folder) => existsSync(folder)).flatMap((folder) => {
    const own = ownFolder(spare, folder);
    const names = readdirSync(folder);
    const isNamed = (name: string): boolean =>
      mentions.includes(`${folder}/${name}`) &&
      statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory() === true;
    const named = names.filter(isNamed);
    for (const name of named) {
      if (lstatSync(join(own, name), { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(join(own, name));
      mkdirSync(join(own, name), { recursive: true });
    }
    const present = new Set(readdirSync(own));
    for (const name of names.slice(0, MOST_LINKS))
      if (!present.has(name)) symlinkSync(join(MACHINE, folder, name), join(own, name));
    return [...named.map((name): [string, string] => [join(folder, name), join(own, name)]), [own, folder]];
  });
}
