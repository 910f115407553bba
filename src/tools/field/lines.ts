import type { Readable } from "node:stream";
import { deferred, race, unlessAborted } from "../../base/deadline.js";
import { LineSplitter } from "../../log/line-splitter.js";

/** The lines of a stream. It is read only when they run out, so a flood stays in the writer. */
export class Lines {
  /** All that has been read so far. */
  bytes = 0;
  private readonly splitter = new LineSplitter();
  private ready: Buffer[] = [];
  private at = 0;
  private isClosed = false;
  private news = deferred();

  constructor(private readonly stream: Readable) {
    stream
      .on("readable", () => this.news.resolve())
      .on("error", () => {})
      .on("close", () => {
        this.isClosed = true;
        this.news.resolve();
      });
  }

  get isOver(): boolean {
    return this.isClosed && this.at === this.ready.length;
  }

  /** The next line, if it has come. */
  take(): string | undefined {
    if (this.at === this.ready.length) {
      const chunk: Buffer | null = this.stream.read();
      this.bytes += chunk?.length ?? 0;
      this.ready = chunk ? this.splitter.push(chunk) : this.isClosed ? this.splitter.end() : [];
      this.at = 0;
      if (!chunk && !this.isClosed) this.news = deferred();
    }
    return this.at < this.ready.length ? this.ready[this.at++]?.toString() : undefined;
  }

  /** After `take` had nothing: until it may have more. */
  async wait(timeoutMs: number, signal: AbortSignal): Promise<void> {
    await race(this.news.promise, timeoutMs, signal);
  }

  /** The next line, or nothing if the stream ends first. */
  async next(signal?: AbortSignal): Promise<string | undefined> {
    for (;;) {
      const line = this.take();
      if (line !== undefined || this.isOver) return line;
      await unlessAborted(this.news.promise, signal);
    }
  }

  close(): void {
    this.stream.destroy();
  }
}
