// What the collection server does with a build or a report, once it has all of it.
import { existsSync } from "node:fs";
import { buildIdOf } from "../../../triage/explain/feedback/build-id.js";
import { buildPath, readBuild } from "../../../triage/explain/feedback/folder.js";
import { checkFit, Damage, parseBuild, parseReport } from "../../../triage/explain/feedback/schema.js";
import { sizeOf } from "../../../triage/explain/feedback/sites.js";
import type { ReportStore } from "../report-store.js";

const MOST_REMEMBERED = 100_000;

export interface Answer {
  readonly status: number;
  readonly body: { readonly error?: string; readonly missing?: readonly string[] };
}

const stored = (isNew: boolean): Answer => ({ status: isNew ? 201 : 200, body: {} });

export class Intake {
  private readonly sizes = new Map<string, number>();

  constructor(private readonly store: ReportStore) {}

  async build(id: string, bytes: Buffer): Promise<Answer> {
    if (buildIdOf(bytes) !== id) throw new Damage(`its id is ${buildIdOf(bytes)}, not ${id}`);
    const size = sizeOf(parseBuild(bytes.toString()));
    const isNew = await this.store.putBuild(id, bytes);
    this.remember(id, size);
    return stored(isNew);
  }

  async report(id: string, bytes: Buffer): Promise<Answer> {
    const report = parseReport(bytes.toString());
    const missing = Object.keys(report.counts).filter(
      (build) => !existsSync(buildPath(this.store.folder, build)),
    );
    if (missing.length > 0) return { status: 409, body: { error: "send its builds first", missing } };
    for (const [build, counted] of Object.entries(report.counts))
      checkFit(build, counted, await this.sizeOf(build));
    return stored(await this.store.putReport(id, report));
  }

  private async sizeOf(id: string): Promise<number> {
    const known = this.sizes.get(id);
    if (known !== undefined) return known;
    // Another writer's build, which may have its name and not yet be on disk.
    await this.store.syncBuilds();
    try {
      return this.sizes.get(id) ?? this.remember(id, sizeOf(readBuild(this.store.folder, id)));
    } catch (error) {
      // That is the server's fault, so the sender is to keep its report.
      throw error instanceof Damage ? new Error(error.message) : error;
    }
  }

  private remember(id: string, size: number): number {
    if (this.sizes.size === MOST_REMEMBERED) this.sizes.clear();
    this.sizes.set(id, size);
    return size;
  }
}
