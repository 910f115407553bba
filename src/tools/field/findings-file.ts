import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type FieldFinding, signatureOf } from "./finding.js";

const FORMAT = 1;
/** An error with a random word in it would otherwise fill the disk. */
const MOST_DISTINCT = 1000;

export interface Tally extends Pick<FieldFinding, "snapshot" | "choices" | "error"> {
  times: number;
}

function signatureIn(line: string): string[] {
  try {
    return [signatureOf(JSON.parse(line))];
  } catch {
    // A line that a kill cut short. Its finding is written again when it comes again.
    return [];
  }
}

/** `findings.jsonl` has each distinct finding once, also over several runs into the same folder. */
export class FindingsFile {
  readonly path: string;
  private readonly written: Set<string>;
  private readonly seen = new Map<string, Tally>();
  private lead: string;

  constructor(folder: string) {
    this.path = join(folder, "findings.jsonl");
    // Made now, so that a folder that cannot be written shows before the program starts.
    if (!existsSync(this.path)) appendFileSync(this.path, "", { mode: 0o600 });
    const text = readFileSync(this.path, "utf8").replace(/^\ufeff/, "");
    this.written = new Set(text.split("\n").flatMap(signatureIn));
    this.lead = text === "" || text.endsWith("\n") ? "" : "\n";
  }

  /** Those of this run. */
  get tallies(): Tally[] {
    return [...this.seen.values()];
  }

  /** Says whether it is new to this run. */
  add(finding: FieldFinding): boolean {
    const signature = signatureOf(finding);
    const tally = this.seen.get(signature);
    if (tally) tally.times++;
    if (tally || this.seen.size >= MOST_DISTINCT) return false;
    const { snapshot, choices, error } = finding;
    this.seen.set(signature, { snapshot, choices, error, times: 1 });
    if (this.written.has(signature)) return true;
    const line = JSON.stringify({ format: FORMAT, time: new Date().toISOString(), ...finding });
    appendFileSync(this.path, `${this.lead}${line}\n`, { mode: 0o600 });
    this.lead = "";
    return true;
  }
}
