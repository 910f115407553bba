// The feedback of one run, over all its clusters: a report for each test, and which branches have been taken.
import { existsSync, mkdirSync, statSync } from "node:fs";
import { formatSize } from "../../base/size.js";
import { writeWhole } from "../../journal/run-folder.js";
import * as files from "../../triage/explain/feedback/folder.js";
import { Damage, parseBuild } from "../../triage/explain/feedback/schema.js";
import type { Counts, Report, Scheme } from "../../triage/explain/feedback/sites.js";
import { FEEDBACK_FORMAT, schemesOf } from "../../triage/explain/feedback/sites.js";

export class RunFeedback {
  /** For each build, the scheme of each counter until that has counted something. */
  private readonly unreached = new Map<string, (Scheme | undefined)[]>();
  private bytes = 0;

  /** A run that is resumed goes on from the reports that it has. */
  constructor(
    private readonly folder: string,
    private readonly budgetBytes: number,
  ) {
    for (const name of files.holdsReports(folder) ? files.reportNames(folder) : [])
      try {
        this.bytes += statSync(files.reportPath(folder, name)).size;
        this.reach(files.readReport(folder, name).counts);
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
      }
  }

  has(id: string): boolean {
    return this.unreached.has(id) || existsSync(files.buildPath(this.folder, id));
  }

  addBuild(id: string, json: string): void {
    parseBuild(json);
    mkdirSync(files.buildsPath(this.folder), { recursive: true });
    writeWhole(files.buildPath(this.folder, id), json);
  }

  /** Returns how many of these branches had not been taken before. */
  reach(counts: Counts): number {
    let branches = 0;
    for (const [id, counted] of Object.entries(counts)) {
      const schemes: (Scheme | undefined)[] =
        this.unreached.get(id) ?? schemesOf(files.readBuild(this.folder, id));
      this.unreached.set(id, schemes);
      for (let at = 0; at < counted.length; at += 2) {
        if (schemes[counted[at] ?? 0] === "branches") branches++;
        schemes[counted[at] ?? 0] = undefined;
      }
    }
    return branches;
  }

  addReport(iteration: number, outcome: Report["outcome"], counts: Counts): void {
    if (this.bytes > this.budgetBytes)
      throw new Error(`the reports have reached the log budget of ${formatSize(this.budgetBytes)}`);
    const text = `${JSON.stringify({ format: FEEDBACK_FORMAT, outcome, sample: 1, counts } satisfies Report)}\n`;
    this.bytes += text.length;
    mkdirSync(files.buildsPath(this.folder), { recursive: true });
    writeWhole(files.reportPath(this.folder, iteration), text);
  }
}
