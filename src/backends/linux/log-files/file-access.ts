import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
  statSync,
  watch,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../../base/errors.js";

export interface FileStats {
  readonly inode: string;
  readonly size: number;
  /** Differs whenever the file has been written to. */
  readonly changed: string;
  readonly isFile: boolean;
  readonly isFolder: boolean;
}

/** An open file, under whatever name it has by now. */
export interface FileHandle {
  stat(): Promise<FileStats>;
  read(from: number, size: number): Promise<Buffer>;
  close(): unknown;
}

/** The files of the machine that a node is on. A path that is absent gives nothing. */
export interface FileAccess {
  /** How often a file is looked at. */
  readonly pollMs: number;
  stat(path: string): Promise<FileStats | undefined>;
  open(path: string): Promise<FileHandle | undefined>;
  /** The entries of a folder whose names are wanted, from the one that was changed longest ago. */
  list(
    folder: string,
    isWanted: (name: string) => boolean,
  ): Promise<(FileStats & { readonly name: string })[]>;
  /** Where that can be seen: calls back each time that a file gets this path or loses it. Returns the means to stop. */
  watch?(path: string, onRename: () => void): () => void;
}

function describe(stats: Stats): FileStats {
  return {
    inode: `${stats.ino}`,
    size: stats.size,
    changed: `${stats.mtimeMs}`,
    isFile: stats.isFile(),
    isFolder: stats.isDirectory(),
  };
}

/** A machine that is out of watches gives `EMFILE` or `ENOSPC`. */
function unlessAbsent<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ELOOP", "EMFILE", "ENOSPC"].includes(codeOf(error) ?? "")) throw error;
    return undefined;
  }
}

export const OWN_FILES: FileAccess = {
  pollMs: 20,
  async stat(path) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && describe(stats);
  },
  async list(folder, isWanted) {
    const names = unlessAbsent(() => readdirSync(folder)) ?? [];
    return names
      .filter(isWanted)
      .flatMap((name) => {
        const stats = unlessAbsent(() => statSync(join(folder, name)));
        return stats ? { name, ...describe(stats) } : [];
      })
      .sort(
        (a, b) =>
          Number(a.changed) - Number(b.changed) || a.name.localeCompare(b.name, "en", { numeric: true }),
      );
  },
  watch(path, onRename) {
    // Only Linux tells of each rename by itself.
    const watcher =
      process.platform === "linux"
        ? unlessAbsent(() => watch(dirname(path), { persistent: false }))
        : undefined;
    watcher
      ?.on("change", (event, name) => event === "rename" && name === basename(path) && onRename())
      .on("error", () => {});
    return () => watcher?.close();
  },
  async open(path) {
    try {
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      return {
        stat: async () => describe(fstatSync(fd)),
        async read(from, size) {
          const bytes = Buffer.allocUnsafe(size);
          return bytes.subarray(0, readSync(fd, bytes, 0, size, from));
        },
        close: () => closeSync(fd),
      };
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
      return undefined;
    }
  },
};
