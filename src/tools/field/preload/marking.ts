// The live side of a snapshot by playback. The capture has the state, so this only says at which call to leave it.
import fs from "node:fs";
import { FIELD_VARIABLE, GATE, type Runtime, type Served } from "../orders.js";
import { nowMs } from "./clock.js";
import { RoundRobin } from "./round-robin.js";

// Taken now, before the capture replaces them.
const { openSync, readSync, writeSync } = fs;
const { rss } = process.memoryUsage;
const LOOK_GAP_MS = 10;

export class Marking implements Runtime {
  private readonly gate: number;
  private readonly rota = new RoundRobin();
  private calls = 0;
  private looksAt = 0;
  private served = 0;

  constructor(folder: string) {
    this.gate = openSync(`${folder}/gate`, "r+");
    // Only the first process is captured. The program still sees that it is being validated.
    process.env[FIELD_VARIABLE] = "null";
  }

  desireSnapshot(name: string): void {
    this.calls++;
    this.rota.note(name);
    const now = nowMs();
    if (now < this.looksAt) return;
    this.looksAt = now + LOOK_GAP_MS;
    try {
      this.serve(name, now);
    } catch {
      // The program must not notice. The coordinator does, as it gets no snapshot.
    }
  }

  isValidationRun(): boolean {
    return false;
  }

  choose(): number {
    return 0;
  }

  private serve(name: string, now: number): void {
    const word = new Int32Array(1);
    readSync(this.gate, word, 0, 4, 4 * GATE.offer);
    const [offer = 0] = word;
    if (offer === 0 || offer === this.served) return;
    this.looksAt = now;
    if (!this.rota.isDue(name, now)) return;
    this.served = offer;
    this.rota.served(name);
    const text = Buffer.from(JSON.stringify({ name, calls: this.calls, bytes: rss() } satisfies Served));
    writeSync(this.gate, text, 0, text.length, 4 * GATE.text);
    writeSync(this.gate, Int32Array.of(text.length), 0, 4, 4 * GATE.textBytes);
    writeSync(this.gate, word, 0, 4, 4 * GATE.served);
  }
}
