// Reads a capture an event at a time, and synchronously, since a program asks for the next in the middle of a call.
import fs from "node:fs";
import { formatSize } from "../../base/size.js";
import { Damage } from "./damage.js";
import { type Event, FORMAT, HEADING, MOST_LINE_BYTES, parseEvent } from "./line.js";

// Taken now, before a playback replaces it.
const { readSync } = fs;
const BLOCK_BYTES = 65_536;

export class CaptureReader {
  /** The number of the line that was read last. */
  line = 0;
  /** A last line that was cut off in the writing, and is left out. */
  tornLine: number | undefined;
  private hasHeading = false;
  private position = 0;
  private block = Buffer.alloc(0);
  private at = 0;
  private isUnterminated = false;

  constructor(
    private readonly fd: number,
    private readonly onRemark: (text: string) => void = () => {},
  ) {}

  next(): Event | undefined {
    for (let text = this.nextLine()?.trim(); text !== undefined; text = this.nextLine()?.trim()) {
      if (text === "" || text.startsWith("#")) this.onRemark(text);
      else if (!this.hasHeading) this.checkHeading(text);
      else return this.parse(text);
    }
    return undefined;
  }

  private parse(text: string): Event | undefined {
    try {
      return parseEvent(text);
    } catch (error) {
      if (!this.isUnterminated || !/^\d+( [<>]( .*)?)?$/s.test(text)) throw error;
      this.tornLine = this.line;
      return undefined;
    }
  }

  private checkHeading(text: string): void {
    const [, format] = /^fuzzy-monkey\s+capture\s+(\d+)$/.exec(text) ?? [];
    if (text.includes("\0")) throw new Damage("this is not UTF-8 text. Save a capture as UTF-8");
    if (text.includes("\r")) throw new Damage("its lines end in CR alone. Save it with LF or CRLF");
    if (!format) throw new Damage(`this is not a capture, which begins with "${HEADING}"`);
    if (Number(format) !== FORMAT)
      throw new Damage(`its format is ${format}, and this version of fuzzy-monkey reads format ${FORMAT}`);
    this.hasHeading = true;
    this.onRemark(HEADING);
  }

  private nextLine(): string | undefined {
    const parts: Buffer[] = [];
    for (let bytes = 0; ; ) {
      const end = this.block.indexOf(0x0a, this.at);
      const part = this.block.subarray(this.at, end < 0 ? undefined : end);
      parts.push(part);
      bytes += part.length;
      this.at = end + 1;
      if (end < 0 && bytes <= MOST_LINE_BYTES && this.refill()) continue;
      if (end < 0 && bytes === 0) return undefined;
      this.line++;
      if (bytes > MOST_LINE_BYTES) throw new Damage(`it is longer than ${formatSize(MOST_LINE_BYTES)}`);
      this.isUnterminated = end < 0;
      return (parts.length === 1 ? part : Buffer.concat(parts)).toString();
    }
  }

  private refill(): boolean {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    const bytes = readSync(this.fd, block, 0, BLOCK_BYTES, this.position);
    this.position += bytes;
    this.block = block.subarray(0, bytes);
    return bytes > 0;
  }
}
