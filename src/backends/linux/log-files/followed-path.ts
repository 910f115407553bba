import { posix } from "node:path";
import type { FileAccess } from "./file-access.js";
import { OpenFile } from "./open-file.js";

export const COMPRESSED = /\.(?:gz|bz2|xz|zst|zip|lz4)$/;

/** The names that rotation gives to the older parts of a log, as `app.log.1` and `app-2024-05-01.log`. */
function rotatedNames(path: string): (name: string) => boolean {
  const { base, name: stem, ext } = posix.parse(path);
  const between = (name: string, before: string, after: string): string =>
    name.startsWith(before) && name.endsWith(after)
      ? name.slice(before.length, name.length - after.length)
      : "";
  return (name) =>
    !COMPRESSED.test(name) &&
    [between(name, base, ""), between(name, stem, ext)].some((mark) =>
      /^[._-](?:\d[\w.:+-]*|old|bak)$/.test(mark),
    );
}

/** A log file's path, through rotation: the file that has it now, after all those that had it before. */
export class FollowedPath {
  /** A header's field cannot hold a space. */
  readonly name: string;
  files: OpenFile[] = [];
  /** Hears of lines that can no longer be read. */
  onLoss: (why: string) => void = () => {};
  /** The inodes of the older parts that have been read, or that were there from the start. */
  private older = new Set<string>();
  private present: string | undefined;
  /** How often the path has been given up or taken while it was watched, and how many files were found for that. */
  private watched: { renames: number; found: number; readonly stop: () => void } | undefined;

  constructor(
    readonly path: string,
    private readonly access: FileAccess,
    /** Without this, older parts are left alone, as something else follows them. */
    private readonly seeksOlder = true,
  ) {
    this.name = posix.basename(path).replace(/[^\x21-\x7e]/g, "_");
  }

  /** What the file and its older parts hold by now is not read. */
  async skipExisting(): Promise<void> {
    await this.findOlder();
    const handle = (await this.look()) && (await this.access.open(this.path));
    if (handle) this.files.push(await OpenFile.of(handle, true));
  }

  /** With `isThorough`, it also looks for parts of which nothing has given a sign. */
  async *newLines(isThorough = false): AsyncGenerator<Buffer[]> {
    const due = Math.floor((this.watched?.renames ?? 0) / 2);
    const isNew = await this.look();
    const handle = isNew ? await this.access.open(this.path) : undefined;
    const newest = handle && (await OpenFile.of(handle, false));
    const earlier = [...this.files];
    if (newest) this.files.push(newest);
    const wasEmpty = earlier.at(-1)?.isUnread ?? true;
    for (const file of earlier) yield* this.linesOf(file);
    const isBehind = due > (this.watched?.found ?? 0);
    if (isNew || isBehind || (isThorough && (wasEmpty || !this.present))) yield* this.readOlder();
    if (newest) yield* this.linesOf(newest);
    if (this.watched && due > this.watched.found) {
      this.onLoss(`${this.name} was rotated faster than it could be read, and an older part of it is gone`);
      this.watched.found = due;
    }
    // A rotated file is kept until the next rotation, as its writer may not have moved on yet.
    for (const old of this.files.splice(0, this.files.length - 2)) {
      await old.handle.close();
      yield old.splitter.end();
    }
  }

  /** Between lives, files are moved and removed that nobody writes to. */
  unwatch(): void {
    this.watched?.stop();
    this.watched = undefined;
  }

  async close(): Promise<void> {
    this.unwatch();
    for (const { handle } of this.files.splice(0)) await handle.close();
  }

  /** Returns whether the path has a file that is not open yet. */
  private async look(): Promise<boolean> {
    const found = await this.access.stat(this.path);
    if (found && !found.isFile) throw new Error(`the log file ${this.path} is not a regular file`);
    if (found && found.inode !== this.present && this.watched) this.watched.found++;
    this.present = found?.inode;
    return found !== undefined && !this.files.some(({ inode }) => inode === found.inode);
  }

  private watch(): void {
    if (this.watched || !this.present || !this.seeksOlder) return;
    const stop = this.access.watch?.(this.path, () => this.watched && this.watched.renames++);
    this.watched = stop && { renames: 0, found: 0, stop };
  }

  private async *linesOf(file: OpenFile): AsyncGenerator<Buffer[]> {
    do {
      if (file.truncation) yield* this.readCopy(file);
      for await (const lines of file.newLines()) {
        if (lines.length > 0) this.watch();
        yield lines;
      }
    } while (file.truncation);
  }

  /** The older parts that are new since the last call, from the oldest. */
  private async findOlder(): Promise<string[]> {
    const folder = posix.dirname(this.path);
    const all = this.seeksOlder ? await this.access.list(folder, rotatedNames(this.path)) : [];
    const known = new Set([...this.older, ...this.files.map(({ inode }) => inode)]);
    this.older = new Set(all.map(({ inode }) => inode));
    return all.flatMap(({ name, inode, isFile }) =>
      isFile && !known.has(inode) ? posix.join(folder, name) : [],
    );
  }

  /** `prepare` may skip a part of each. */
  private async *readOlder(prepare?: (part: OpenFile) => Promise<void>): AsyncGenerator<Buffer[]> {
    // All are opened first, as the next rotation renames them.
    const parts: OpenFile[] = [];
    for (const path of await this.findOlder()) {
      const handle = await this.access.open(path);
      if (handle) parts.push(await OpenFile.of(handle, false));
    }
    for (const part of parts) {
      if (this.watched && !prepare) this.watched.found++;
      await prepare?.(part);
      yield* part.newLines();
      yield part.splitter.end();
      await part.handle.close();
    }
  }

  /** What was written between the last look and a truncation is in the copy that rotation has made, or nowhere. */
  private async *readCopy(file: OpenFile): AsyncGenerator<Buffer[]> {
    const { head = Buffer.alloc(0), offset = 0 } = file.truncation ?? {};
    const begun = Buffer.concat(file.splitter.end());
    file.truncation = undefined;
    let isFound = false;
    yield* this.readOlder(async (part) => {
      const start = await part.handle.read(0, head.length);
      if (isFound || !head.subarray(0, start.length).equals(start)) return;
      isFound = true;
      await part.skipTo(offset);
      part.splitter.push(begun);
    });
    if (isFound) return;
    yield begun.length > 0 ? [begun] : [];
    if (this.seeksOlder)
      this.onLoss(
        `${this.name} was emptied while its node ran, and no copy was kept, so its last lines may be lost`,
      );
  }
}
