import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ClusterLog } from "./cluster-log.js";
import { endLastLine } from "./journal-file.js";
import { RollingFile } from "./rolling-file.js";
import type { RunFolder } from "./run-folder.js";
import { NO_SECRETS } from "./secrets.js";

/** The shares of the budget for `cluster.log`, for `controller.jsonl`, and again for the older parts of the latter. */
const [CLUSTER_SHARE, CONTROLLER_SHARE] = [1 / 4, 1 / 16];
/** The shares for `history.jsonl`, and for its older parts. */
const [HISTORY_SHARE, OLD_HISTORY_SHARE] = [1 / 8, 1 / 8];
/** How far around each point of interest a failure's log reaches. */
const [MOST_REACH_BYTES, REACH_SHARE] = [2_000_000, 1 / 16];

export function bytesBelow(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((sum, name) => sum + bytesBelow(join(path, name)), 0);
}

/** A run's logs and its history, held to one budget with its evidence. Their oldest parts give way; evidence never does. */
export class BudgetedLogs {
  readonly cluster: ClusterLog;
  readonly controller: RollingFile;
  readonly reachBytes: number;
  private readonly clusterFile: RollingFile;
  private readonly openHistory: () => RollingFile;
  private history: RollingFile | undefined;
  private isClosed = false;
  private evidenceBytes: number;

  constructor(
    folder: RunFolder,
    private readonly budgetBytes: number,
    private readonly onDrop: () => void,
    private readonly onError: (error: unknown) => void,
    private readonly secrets = NO_SECRETS,
  ) {
    const rolling = (path: string, share: number): RollingFile =>
      new RollingFile(path, {
        folder: folder.earlier,
        rollBytes: share * budgetBytes,
        onChange: () => this.trim(),
        onError,
      });
    this.clusterFile = rolling(folder.clusterLog, CLUSTER_SHARE);
    this.controller = rolling(folder.controllerLog, CONTROLLER_SHARE);
    this.openHistory = () => {
      endLastLine(folder.history);
      return rolling(folder.history, HISTORY_SHARE);
    };
    this.cluster = new ClusterLog(this.clusterFile, secrets);
    this.reachBytes = Math.floor(Math.min(MOST_REACH_BYTES, REACH_SHARE * budgetBytes));
    this.evidenceBytes = bytesBelow(folder.evidence);
  }

  /** Whether evidence has taken so much that a failure seen before should get less. */
  get isCrowded(): boolean {
    return this.evidenceBytes > this.budgetBytes / 2;
  }

  /** Takes all the operations on a key at once, so that each part of the file can be checked by itself. */
  addHistory(text: string): void {
    try {
      if (!this.isClosed) this.history ??= this.openHistory();
      this.history?.write(Buffer.from(this.secrets.inText(text)));
    } catch (error) {
      this.onError(error);
    }
  }

  addEvidence(bytes: number): void {
    this.evidenceBytes += bytes;
    this.trim();
  }

  async close(finish: boolean): Promise<void> {
    if (finish) this.cluster.flush();
    this.isClosed = true;
    await Promise.all([this.clusterFile, this.controller, this.history].map((file) => file?.close(finish)));
  }

  private trim(): void {
    const { budgetBytes } = this;
    this.controller.trimTo(CONTROLLER_SHARE * budgetBytes);
    if (this.history?.trimTo(OLD_HISTORY_SHARE * budgetBytes)) this.onDrop();
    const takenShare =
      CLUSTER_SHARE + 2 * CONTROLLER_SHARE + (this.history ? HISTORY_SHARE + OLD_HISTORY_SHARE : 0);
    const roomBytes = budgetBytes * (1 - takenShare) - this.evidenceBytes;
    if (this.clusterFile.trimTo(roomBytes, this.cluster.needed(this.reachBytes))) this.onDrop();
  }
}
