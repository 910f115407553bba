import { chmodSync, chownSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Account } from "../../linux/account.js";
import { runTool } from "../tools.js";
import { emptyTemporaryFolders } from "./own-folders.js";

/** A node's own folder, which may be a file system of its own, and the spare one beside it. */
export class NodeFolders {
  readonly spare: string;
  private isMounted = false;

  constructor(readonly dir: string) {
    this.spare = `${dir}.spare`;
  }

  async create(diskBytes: number | undefined): Promise<void> {
    mkdirSync(this.dir);
    mkdirSync(this.spare);
    emptyTemporaryFolders(this.spare);
    if (diskBytes === undefined) return;
    await runTool([
      "mount",
      "--no-mtab",
      "-t",
      "tmpfs",
      "-o",
      `size=${diskBytes},mode=755`,
      "tmpfs",
      this.dir,
    ]);
    this.isMounted = true;
  }

  /** Without namespaces, that user must be able to pass through the cluster's folder, and so can all others. */
  giveTo({ uid, gid }: Account, hasNamespaces: boolean): void {
    chownSync(this.dir, uid, gid);
    if (hasNamespaces) return;
    chownSync(this.spare, uid, gid);
    for (const folder of [this.dir, this.spare]) chmodSync(folder, 0o700);
    chmodSync(dirname(this.dir), 0o711);
  }

  wipe(): void {
    emptyTemporaryFolders(this.spare);
    for (const entry of readdirSync(this.dir))
      rmSync(join(this.dir, entry), { recursive: true, force: true });
  }

  async remove(): Promise<void> {
    if (this.isMounted) await runTool(["umount", "--no-mtab", "--lazy", this.dir]);
    this.isMounted = false;
    for (const folder of [this.dir, this.spare]) rmSync(folder, { recursive: true, force: true });
  }
}
