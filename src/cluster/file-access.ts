import { closeSync, constants, fstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { codeOf } from "../errors.js";

export interface FileStats {
  readonly inode: string;
  readonly size: number;
  /** Differs whenever the file has been written to. */
  readonly changed: string;
  readonly isFile: boolean;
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
}

function describe(stats: Stats): FileStats {
  return { inode: `${stats.ino}`, size: stats.size, changed: `${stats.mtimeMs}`, isFile: stats.isFile() };
}

export const OWN_FILES: FileAccess = {
  pollMs: 20,
  async stat(path) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && describe(stats);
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
