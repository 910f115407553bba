// An entry of `logFiles`: one path, or a glob that may gain files at any time.
import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileAccess } from "./file-access.js";
import { COMPRESSED, FollowedPath } from "./followed-path.js";

const GLOB = /[*?[]/;
const [MOST_FILES, MOST_DEPTH] = [500, 8];
/** A glob's folders are listed at most so often, but for a flush. */
const LISTING_GAP_MS = 200;

/** The folder before the first step that is a glob. */
export function fixedFolderOf(path: string): string {
  const at = path.search(GLOB);
  return posix.dirname(at < 0 ? path : `${path.slice(0, at)}x`);
}

export class LogFileEntry {
  /** By the inode that each was found with, as rotation renames a glob's files. */
  private readonly followed = new Map<string, FollowedPath>();
  private listedAt = 0;

  constructor(
    private readonly pattern: string,
    private readonly access: FileAccess,
    private readonly onLoss: (why: string) => void,
  ) {
    if (!GLOB.test(pattern)) this.follow("", pattern, access, true);
  }

  get paths(): FollowedPath[] {
    return [...this.followed.values()];
  }

  async skipExisting(): Promise<void> {
    await this.findFiles(true);
    for (const path of this.paths) await path.skipExisting();
  }

  /** Returns the files that have gone, which are to be read one last time and closed. */
  async findFiles(isThorough: boolean): Promise<FollowedPath[]> {
    if (!GLOB.test(this.pattern) || (!isThorough && performance.now() - this.listedAt < LISTING_GAP_MS))
      return [];
    this.listedAt = performance.now();
    const found = new Map(await this.expand("/", this.pattern.split("/").filter(Boolean), 0));
    const gone = [...this.followed].filter(([inode]) => !found.has(inode));
    for (const [inode] of gone) this.followed.delete(inode);
    for (const [inode, path] of found) {
      if (this.followed.has(inode)) continue;
      if (this.followed.size >= MOST_FILES)
        this.onLoss(`${this.pattern} matches more than ${MOST_FILES} files`);
      else await this.followFile(inode, path);
    }
    return gone.map(([, path]) => path);
  }

  /** It is opened now and kept under any later name, so that another file which gets the path is not taken for it. */
  private async followFile(inode: string, path: string): Promise<void> {
    const handle = await this.access.open(path);
    if (!handle) return;
    if ((await handle.stat()).inode !== inode) await handle.close();
    else
      this.follow(
        inode,
        path,
        { ...this.access, stat: () => handle.stat(), open: async () => handle },
        false,
      );
  }

  private follow(inode: string, path: string, access: FileAccess, seeksOlder: boolean): void {
    this.followed.set(
      inode,
      Object.assign(new FollowedPath(path, access, seeksOlder), { onLoss: this.onLoss }),
    );
  }

  private async expand(folder: string, steps: readonly string[], depth: number): Promise<[string, string][]> {
    const [step = "", ...rest] = steps;
    if (rest.length > 0 && !GLOB.test(step)) return this.expand(posix.join(folder, step), rest, depth);
    const isDeep = step === "**";
    const matches = picomatch(isDeep ? "*" : step, { nobrace: true, noextglob: true, nonegate: true });
    const found = isDeep ? await this.expand(folder, rest.length > 0 ? rest : ["*"], depth) : [];
    for (const { name, inode, isFile, isFolder } of await this.access.list(
      folder,
      (one) => one === step || matches(one),
    )) {
      const path = posix.join(folder, name);
      if (isFolder && depth < MOST_DEPTH && (isDeep || rest.length > 0))
        found.push(...(await this.expand(path, isDeep ? steps : rest, depth + 1)));
      else if (isFile && !isDeep && rest.length === 0 && !COMPRESSED.test(name)) found.push([inode, path]);
    }
    return found;
  }
}
