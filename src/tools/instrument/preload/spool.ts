// What a process leaves for the command that started it. No trouble here may harm the program.
import fs from "node:fs";
import { threadId } from "node:worker_threads";
import { type Orders, type Snapshot, SPOOL } from "../orders.js";

// Taken now, as a program's tests may replace them.
const { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } = fs;
const { stringify } = JSON;

export class Spool {
  constructor(
    private readonly orders: Orders,
    /** Unique to the process, which its id is not where each life has a namespace. */
    private readonly name: string,
  ) {}

  get turn(): number {
    try {
      return Number(readFileSync(this.pathOf(SPOOL.turn), "latin1"));
    } catch {
      return 0;
    }
  }

  putBuild(id: string, json: string): void {
    const path = this.pathOf(`${SPOOL.builds}/${id}.json`);
    if (!existsSync(path)) this.writeWhole(path, json);
  }

  putSnapshot(ending: "json" | "last", snapshot: Snapshot): void {
    try {
      const path = this.pathOf(`${SPOOL.snapshots}/${this.orders.stem}-${this.name}.${ending}`);
      this.writeWhole(path, stringify({ __proto__: null, ...snapshot }));
    } catch {
      // The disk is full, or this process has outlived its command.
    }
  }

  note(text: string): void {
    try {
      appendFileSync(this.pathOf(SPOOL.notes), `${text.replaceAll("\n", " ")}\n`);
    } catch {
      // As for a snapshot.
    }
  }

  private pathOf(name: string): string {
    return `${this.orders.spool}/${name}`;
  }

  private writeWhole(path: string, text: string): void {
    const part = `${path}.${this.name}.${threadId}.part`;
    writeFileSync(part, text);
    renameSync(part, path);
  }
}
