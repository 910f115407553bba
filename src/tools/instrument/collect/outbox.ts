// Reports that a server has not taken yet. They wait in the user's own folder, for the next run that reaches it.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { messageOf } from "../../../base/errors.js";
import type { ReportBundle } from "../instrument.js";
import { Refused, type Server, upload } from "./upload.js";

const [MOST_WAITING, MOST_BYTES] = [1000, 100e6];
/** How long the program's end is put off, at most, for its own report, and again for those that wait. */
const SENDING_MS = 5000;
const ENDING = ".json.gz";

export class Outbox {
  private readonly folder: string;

  constructor(
    private readonly server: Server,
    private readonly warn: (text: string) => void,
  ) {
    const name = createHash("sha256").update(server.url.href.replace(/\/+$/, "")).digest("hex").slice(0, 16);
    this.folder = join(
      process.env.XDG_STATE_HOME || join(homedir(), ".local/state"),
      "fuzzy-monkey",
      `outbox-${name}`,
    );
  }

  async send(bundle: ReportBundle): Promise<void> {
    try {
      await upload(this.server, bundle, AbortSignal.timeout(SENDING_MS));
    } catch (error) {
      if (error instanceof Refused) throw error;
      this.keep(bundle);
      const later = `It waits in ${this.folder}, and goes with a later run's.`;
      return this.warn(`cannot send the report to ${this.server.url.origin}: ${messageOf(error)}. ${later}`);
    }
    await this.drain(AbortSignal.timeout(SENDING_MS));
  }

  /** The oldest first. */
  private get waiting(): string[] {
    try {
      return readdirSync(this.folder)
        .flatMap((name) => (name.endsWith(ENDING) ? join(this.folder, name) : []))
        .sort();
    } catch {
      return [];
    }
  }

  private keep(bundle: ReportBundle): void {
    const path = join(this.folder, `${Date.now()}-${bundle.id}${ENDING}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.part`, gzipSync(JSON.stringify(bundle)));
    renameSync(`${path}.part`, path);
    let bytes = 0;
    const excess = this.waiting.reverse().filter((one, at) => {
      bytes += statSync(one, { throwIfNoEntry: false })?.size ?? 0;
      return at >= MOST_WAITING || (at > 0 && bytes > MOST_BYTES);
    });
    for (const one of excess) rmSync(one, { force: true });
    if (excess.length > 0) this.warn("too many reports wait to be sent, so the oldest is dropped");
  }

  /** Other runs may be at the same work. The server counts what both send once. */
  private async drain(signal: AbortSignal): Promise<void> {
    for (const path of this.waiting) {
      try {
        await upload(this.server, readParcel(path), signal);
      } catch (error) {
        if (!(error instanceof Refused)) return;
        if (existsSync(path)) this.warn(`${path} is dropped: ${error.message}`);
      }
      rmSync(path, { force: true });
    }
    try {
      for (const folder of [this.folder, dirname(this.folder)]) rmdirSync(folder);
    } catch {
      // There was none, or something still waits there.
    }
  }
}

function readParcel(path: string): ReportBundle {
  try {
    const { id, report, builds = {} } = JSON.parse(gunzipSync(readFileSync(path)).toString());
    return { id, report, builds };
  } catch (error) {
    throw new Refused(messageOf(error));
  }
}
