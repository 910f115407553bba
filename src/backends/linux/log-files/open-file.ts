import { LineSplitter } from "../../../log/line-splitter.js";
import type { FileHandle } from "./file-access.js";

const SECOND_LOOK_MS = 100;
const READ_BYTES = 64 * 1024;
/** So much of what was last read is compared, to notice a file that was emptied and has grown again. */
const WITNESS_BYTES = 256;

/** One file, under whatever name it has by now. */
export class OpenFile {
  readonly splitter = new LineSplitter();
  private offset = 0;
  private witness: Buffer = Buffer.alloc(0);
  /** When it was last changed, as of the end of its writer's life. Unset once the next life has changed it. */
  private restingSince: string | undefined;
  private touchedAt: number | undefined;
  /** Whether it was there before the run, and has not changed since. */
  private isFromBefore = false;
  /** Its first bytes, by which a copy of it is known. */
  private head: Buffer = Buffer.alloc(0);
  /** Set once it has been emptied under a writer that lives: how it began, and how far it had been read. */
  truncation: { readonly head: Buffer; readonly offset: number } | undefined;

  static async of(handle: FileHandle, fromEnd: boolean): Promise<OpenFile> {
    const file = new OpenFile(handle, (await handle.stat()).inode);
    if (fromEnd) await file.skipTo(Number.POSITIVE_INFINITY);
    file.isFromBefore = fromEnd;
    return file;
  }

  private constructor(
    readonly handle: FileHandle,
    readonly inode: string,
  ) {}

  get isUnread(): boolean {
    return this.offset === 0;
  }

  async skipTo(offset: number): Promise<void> {
    this.offset = Math.min(offset, (await this.handle.stat()).size);
    const size = Math.min(this.offset, WITNESS_BYTES);
    [this.head, this.witness] = [
      await this.handle.read(0, size),
      await this.handle.read(this.offset - size, size),
    ];
  }

  /** Its writer is dead. Returns the last line, if that has no line end. */
  async rest(): Promise<Buffer[]> {
    this.restingSince = (await this.handle.stat()).changed;
    return this.splitter.end();
  }

  /** The lines that it has gained, a batch at a time. They end early at a `truncation`. */
  async *newLines(): AsyncGenerator<Buffer[]> {
    const wasResting = this.restingSince !== undefined || this.isFromBefore;
    if (await this.wasRewrittenAlike()) this.rewind();
    for (const { size } = await this.handle.stat(); size > 0 || this.offset > 0; ) {
      // The witness and what follows it are one read, so that a truncation cannot come between them.
      const known = this.witness.length;
      const bytes = await this.handle.read(
        this.offset - known,
        known + (size === this.offset ? 0 : READ_BYTES),
      );
      if (bytes.subarray(0, known).equals(this.witness)) {
        this.offset += bytes.length - known;
        this.isFromBefore &&= bytes.length === known;
        this.witness = bytes.subarray(-WITNESS_BYTES);
        if (this.offset === bytes.length && this.head.length < WITNESS_BYTES)
          this.head = bytes.subarray(0, WITNESS_BYTES);
        yield this.splitter.push(this.withoutHole(bytes.subarray(known)));
        if (this.offset >= size || bytes.length === known) return;
      } else {
        // A new life may well begin its log afresh.
        if (!wasResting) this.truncation = { head: this.head, offset: this.offset };
        this.rewind();
        if (this.truncation) return;
        yield this.splitter.end();
      }
    }
  }

  private rewind(): void {
    this.offset = 0;
    this.witness = this.head = Buffer.alloc(0);
  }

  /** A program that starts afresh may write just what it wrote before. Then only the file's time tells. */
  private async wasRewrittenAlike(): Promise<boolean> {
    if (this.restingSince === undefined) return false;
    const { size, changed } = await this.handle.stat();
    if (size === this.offset && changed === this.restingSince) return false;
    // A write sets the time before the size, so it takes a second look, later, to be sure.
    this.touchedAt ??= performance.now();
    if (size === this.offset && performance.now() - this.touchedAt < SECOND_LOOK_MS) return false;
    this.restingSince = undefined;
    this.touchedAt = undefined;
    // One that is seen empty may be whole again by the time that it is read.
    return size <= this.offset;
  }

  /** A writer that does not append leaves zeros where the truncated text was. */
  private withoutHole(bytes: Buffer): Buffer {
    const start = bytes.findIndex((byte) => byte !== 0);
    return bytes.subarray(start < 0 ? bytes.length : start);
  }
}
