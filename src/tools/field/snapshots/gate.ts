// The coordinator's side of the gate. The live process looks at it in `desireSnapshot`, and at no other time.
import { closeSync, openSync, readSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { poll } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { type Failed, GATE, GATE_BYTES, type Served } from "../orders.js";
import type { Taken } from "./snapshot.js";

/** For a process that has claimed an offer to make its fork. */
const SERVE_LIMIT_MS = 5000;

export function createGate(folder: string): void {
  writeFileSync(join(folder, "gate"), Buffer.alloc(GATE_BYTES));
}

export class Gate {
  private readonly fd: number;
  private readonly bytes = Buffer.alloc(GATE_BYTES);
  private last: number;

  constructor(folder: string) {
    this.fd = openSync(join(folder, "gate"), "r+");
    this.last = Math.max(this.read(GATE.offer), this.read(GATE.claimed), this.read(GATE.served));
  }

  /** How often a snapshot was passed over because another thread of the process was at work. */
  get restless(): number {
    return this.read(GATE.restless);
  }

  /** Offers a snapshot, from this very moment and for as long as it is wanted. */
  async offer(isWanted: () => boolean, signal?: AbortSignal): Promise<Taken | undefined> {
    const offer = ++this.last;
    const isServed = (): boolean => this.read(GATE.served) === offer;
    writeSync(this.fd, Int32Array.of(offer), 0, 4, 4 * GATE.offer);
    await poll(() => isServed() || !isWanted(), Number.POSITIVE_INFINITY, signal).catch(() => {});
    writeSync(this.fd, Int32Array.of(0), 0, 4, 4 * GATE.offer);
    await poll(() => isServed() || this.read(GATE.claimed) !== offer, SERVE_LIMIT_MS);
    if (!isServed()) return undefined;
    const from = 4 * GATE.text;
    const end = from + this.read(GATE.textBytes);
    const answer: Served | Failed = JSON.parse(this.bytes.toString("utf8", from, end));
    if ("trouble" in answer) throw new HarnessError(answer.trouble);
    return { ...answer, offer, pauseMs: this.read(GATE.pauseUs) / 1000 };
  }

  close(): void {
    closeSync(this.fd);
  }

  private read(word: number): number {
    readSync(this.fd, this.bytes, 0, GATE_BYTES, 0);
    return this.bytes.readInt32LE(4 * word);
  }
}
