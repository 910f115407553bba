// Writes into a folder of feedback, beside any number of other writers. Once a call has resolved, its file is on disk.
import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync } from "node:fs";
import { open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { makeFolder } from "../../journal/run-folder.js";
import { buildPath, buildsPath, reportPath } from "../../triage/explain/feedback/folder.js";
import type { ReportBundle } from "./instrument.js";

const PART = /^\.[0-9a-f-]{36}\.part$/;
/** No writer takes so long, so a part of this age is from one that was killed. */
const ABANDONED_MS = 60_000;

async function sync(path: string, text?: string | Uint8Array): Promise<void> {
  const file = await open(path, text === undefined ? "r" : "wx");
  try {
    if (text !== undefined) await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
}

export class ReportStore {
  constructor(readonly folder: string) {
    try {
      makeFolder(buildsPath(folder));
      accessSync(folder, constants.W_OK);
    } catch (error) {
      throw new UsageError(`cannot keep reports in ${folder}: ${messageOf(error)}`);
    }
  }

  /** Makes the folders themselves last, and removes what a writer that was killed has left. */
  async tidy(): Promise<void> {
    await sync(this.folder);
    // One may be let through a folder and not be let read it.
    await sync(join(this.folder, "..")).catch(() => {});
    for (const name of (await readdir(this.folder)).filter((one) => PART.test(one))) {
      const path = join(this.folder, name);
      const { mtimeMs } = await stat(path).catch(() => ({ mtimeMs: 0 }));
      if (Date.now() - mtimeMs > ABANDONED_MS) await rm(path, { force: true });
    }
  }

  syncBuilds(): Promise<void> {
    return sync(buildsPath(this.folder));
  }

  putBuild(id: string, json: string | Uint8Array): Promise<boolean> {
    return this.put(buildPath(this.folder, id), json);
  }

  putReport(id: string, report: ReportBundle["report"]): Promise<boolean> {
    return this.put(reportPath(this.folder, id), `${JSON.stringify(report)}\n`);
  }

  async putBundle({ id, report, builds }: ReportBundle): Promise<void> {
    const lacking = Object.entries(builds).filter(([build]) => !existsSync(buildPath(this.folder, build)));
    for (const [build, json] of lacking) await this.putBuild(build, json);
    await this.putReport(id, report);
  }

  /** Returns whether the file is new. One that exists stays as it is. */
  private async put(path: string, text: string | Uint8Array): Promise<boolean> {
    const isNew = !existsSync(path);
    if (isNew) {
      const part = join(this.folder, `.${randomUUID()}.part`);
      try {
        await sync(part, text);
        await rename(part, path);
      } catch (error) {
        await rm(part, { force: true });
        throw error;
      }
    }
    // Whoever made it may not have got this far.
    await sync(dirname(path));
    return isNew;
  }
}
