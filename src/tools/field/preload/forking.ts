// The live side of a snapshot by `fork`. The process gets no timer, socket or thread from it: only a page to look at.
import { writeFileSync } from "node:fs";
import { messageOf } from "../../../base/errors.js";
import { type Failed, GATE, type Runtime, type Served } from "../orders.js";
import { nowMs } from "./clock.js";
import { Copy } from "./copy.js";
import { RoundRobin } from "./round-robin.js";

interface Addon {
  mapGate(path: string): ArrayBuffer;
  /** 0 in the live process, the channel in a copy, and less than 0 if another thread is at work. */
  snapshot(folder: string, greeting: string, patienceMs: number): number;
  isWorking(): number;
}

/** V8's thread is often at work as a program starts, and some programs ask only then. */
const FIRST_PATIENCE_MS = 50;
const RETRY_MS = 10;

export class Forking implements Runtime {
  private readonly addon: Addon;
  private readonly gate: Int32Array;
  private readonly text: Buffer;
  private readonly rota = new RoundRobin();
  private retryAt = 0;
  private copy: Copy | undefined;

  constructor(
    private readonly folder: string,
    addon: string,
  ) {
    const module = { exports: {} };
    process.dlopen(module, addon);
    this.addon = module.exports as Addon;
    this.gate = new Int32Array(this.addon.mapGate(`${folder}/gate`));
    this.text = Buffer.from(this.gate.buffer, 4 * GATE.text);
    // An audit runs its coordinator on this Node, which may be on no PATH.
    try {
      writeFileSync(`${folder}/node`, process.execPath, { flag: "wx" });
    } catch {}
  }

  desireSnapshot(name: string, view: (() => unknown) | undefined): void {
    const { gate, rota } = this;
    this.copy?.desireSnapshot(name);
    rota.note(name);
    const offer = Atomics.load(gate, GATE.offer);
    if (offer === 0 || offer === gate[GATE.claimed] || this.copy) return;
    const startedAt = nowMs();
    if (startedAt < this.retryAt || !rota.isDue(name, startedAt)) return;
    // The processes of a cluster share the gate.
    if (Atomics.exchange(gate, GATE.claimed, offer) === offer) return;
    // Beforehand, since after a fork each page that is written to has to be copied first.
    this.prepare({ name });
    let channel: number;
    try {
      channel = this.addon.snapshot(this.folder, `${offer}`, this.retryAt ? 0 : FIRST_PATIENCE_MS);
    } catch (error) {
      this.prepare({ trouble: `cannot fork: ${messageOf(error)}` });
      Atomics.store(gate, GATE.served, offer);
      return;
    }
    if (channel > 0) {
      const isWorking = (): boolean => this.addon.isWorking() !== 0;
      this.copy = new Copy({ input: channel, output: channel, isWorking }, name, view);
      return;
    }
    const endedAt = nowMs();
    this.retryAt = endedAt + (channel < 0 ? RETRY_MS : 0);
    if (channel < 0) {
      Atomics.add(gate, GATE.restless, 1);
      Atomics.compareExchange(gate, GATE.claimed, offer, 0);
      return;
    }
    gate[GATE.pauseUs] = (endedAt - startedAt) * 1000;
    rota.served(name);
    Atomics.store(gate, GATE.served, offer);
  }

  isValidationRun(): boolean {
    return this.copy !== undefined;
  }

  choose(choices: readonly unknown[], name: string): number {
    return this.copy?.choose(choices, name) ?? 0;
  }

  private prepare(answer: Served | Failed): void {
    this.gate[GATE.textBytes] = this.text.write(JSON.stringify(answer));
  }
}
