import {
  closeSync,
  createReadStream,
  createWriteStream,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join, parse } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import pLimit from "p-limit";
import { writeFully } from "../log/line-writer.js";

const NUMBER_DIGITS = 6;

/** Places among all the bytes that this process has seen in the file, whether or not they are still kept. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

interface Segment extends Span {
  path: string;
  diskBytes: number;
}

export interface RollingOptions {
  /** Where the older parts go. */
  readonly folder: string;
  readonly rollBytes: number;
  /** A part has been set aside, or has been compressed. */
  onChange(): void;
  onError(error: unknown): void;
}

async function readSpan(fd: number, { path, from: start }: Segment, { from, to }: Span): Promise<Buffer> {
  const isPacked = path.endsWith(".gz");
  let at = isPacked ? start : Math.max(start, from);
  const raw = createReadStream("", { fd, start: at - start });
  const input: Readable = isPacked ? raw.compose(createGunzip()) : raw;
  const chunks: Buffer[] = [];
  for await (const chunk of input as AsyncIterable<Buffer>) {
    if (at + chunk.length > from) chunks.push(chunk.subarray(Math.max(0, from - at), to - at));
    at += chunk.length;
    if (at >= to) break;
  }
  raw.destroy();
  return Buffer.concat(chunks);
}

/** A log whose older lines are moved to numbered files, compressed there, and dropped on request. */
export class RollingFile {
  private segments: Segment[] = [];
  private fd: number | undefined;
  private live: Span;
  private number = 0;
  private readonly packing = pLimit(1);
  private readonly closing = new AbortController();

  constructor(
    private readonly path: string,
    private readonly options: RollingOptions,
  ) {
    this.fd = openSync(path, "a");
    this.live = { from: 0, to: fstatSync(this.fd).size };
    this.adoptEarlier();
  }

  get position(): number {
    return this.live.to;
  }

  /** Takes whole lines. */
  write(bytes: Buffer): void {
    if (this.fd === undefined) return;
    writeFully(this.fd, bytes, this.options.onError);
    this.live = { from: this.live.from, to: this.live.to + bytes.length };
    if (this.live.to - this.live.from < this.options.rollBytes) return;
    try {
      this.roll();
    } catch (error) {
      this.options.onError(error);
    }
  }

  /** What is still kept of a span. The files are opened at once, so that nothing can move them meanwhile. */
  async read(span: Span): Promise<Buffer> {
    const parts = [...this.segments, { ...this.live, path: this.path, diskBytes: 0 }]
      .filter(({ from, to, path }) => from < span.to && to > span.from && existsSync(path))
      .map((part) => readSpan(openSync(part.path, "r"), { ...part }, span));
    return Buffer.concat(await Promise.all(parts));
  }

  /** Drops the oldest parts until the rest fit, but none that holds a span that is needed. Returns whether any went. */
  trimTo(bytes: number, needed: readonly Span[] = []): boolean {
    let excess = this.segments.reduce((sum, { diskBytes }) => sum + diskBytes, -bytes);
    const before = this.segments.length;
    this.segments = this.segments.filter(({ from, to, path, diskBytes }) => {
      if (excess <= 0 || needed.some((span) => from < span.to && to > span.from)) return true;
      rmSync(path, { force: true });
      excess -= diskBytes;
      return false;
    });
    return this.segments.length < before;
  }

  /** `finish` waits for the parts that are still to be compressed. Without it they stay as they are. */
  async close(finish: boolean): Promise<void> {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    if (!finish) this.closing.abort();
    await this.packing(async () => {});
  }

  /** A run that is resumed finds parts, and may find one that was being compressed. */
  private adoptEarlier(): void {
    const { folder } = this.options;
    const { name: stem } = parse(this.path);
    for (const name of existsSync(folder) ? readdirSync(folder).sort() : []) {
      const [own, number] = name.split(".");
      const path = join(folder, name);
      if (own !== stem) continue;
      this.number = Math.max(this.number, Number(number) || 0);
      if (name.endsWith(".part") || existsSync(`${path}.gz`)) rmSync(path);
      else this.keep({ from: 0, to: 0, path, diskBytes: statSync(path).size });
    }
  }

  private roll(): void {
    const { folder } = this.options;
    const { name, ext } = parse(this.path);
    const path = join(folder, `${name}.${String(++this.number).padStart(NUMBER_DIGITS, "0")}${ext}`);
    mkdirSync(folder, { recursive: true });
    renameSync(this.path, path);
    const old = this.fd;
    this.fd = openSync(this.path, "a");
    if (old !== undefined) closeSync(old);
    const { from, to } = this.live;
    this.live = { from: to, to };
    this.keep({ from, to, path, diskBytes: to - from });
    this.options.onChange();
  }

  private keep(segment: Segment): void {
    this.segments.push(segment);
    if (!segment.path.endsWith(".gz")) void this.packing(() => this.pack(segment));
  }

  private async pack(segment: Segment): Promise<void> {
    const [plain, packed, { signal }] = [segment.path, `${segment.path}.gz`, this.closing];
    const isKept = (): boolean => this.segments.includes(segment) && !signal.aborted;
    if (!isKept()) return;
    try {
      const output = createWriteStream("", { fd: openSync(`${packed}.part`, "w") });
      await pipeline(createReadStream(plain), createGzip({ level: 1 }), output, { signal });
      if (!isKept()) return;
      renameSync(`${packed}.part`, packed);
      rmSync(plain);
      [segment.path, segment.diskBytes] = [packed, statSync(packed).size];
      this.options.onChange();
    } catch (error) {
      if (isKept()) this.options.onError(error);
    } finally {
      rmSync(`${packed}.part`, { force: true });
    }
  }
}
