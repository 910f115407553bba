import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ClusterLog } from "./cluster-log.js";
import { RollingFile } from "./rolling-file.js";
import type { RunFolder } from "./run-folder.js";

/** The shares of the budget for `cluster.log`, for `controller.jsonl`, and again for the older parts of the latter. */
const [CLUSTER_SHARE, CONTROLLER_SHARE] = [1 / 4, 1 / 16];
/** How far around each point of interest a failure's log reaches. */
const [MOST_REACH_BYTES, REACH_SHARE] = [2_000_000, 1 / 16];

export function bytesBelow(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((sum, name) => sum + bytesBelow(join(path, name)), 0);
}

/** A run's two logs, held to one budget with its evidence. Their oldest parts give way; evidence never does. */
export class BudgetedLogs {
  readonly cluster: ClusterLog;
  readonly controller: RollingFile;
  readonly reachBytes: number;
  private readonly clusterFile: RollingFile;
  private evidenceBytes: number;

  constructor(
    folder: RunFolder,
    private readonly budgetBytes: number,
    private readonly onDrop: () => void,
    onError: (error: unknown) => void,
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
    this.cluster = new ClusterLog(this.clusterFile);
    this.reachBytes = Math.floor(Math.min(MOST_REACH_BYTES, REACH_SHARE * budgetBytes));
    this.evidenceBytes = bytesBelow(folder.evidence);
  }

  /** Whether evidence has taken so much that a failure seen before should get less. */
  get isCrowded(): boolean {
    return this.evidenceBytes > this.budgetBytes / 2;
  }

  addEvidence(bytes: number): void {
    this.evidenceBytes += bytes;
    this.trim();
  }

  async close(finish: boolean): Promise<void> {
    if (finish) this.cluster.flush();
    await Promise.all([this.clusterFile.close(finish), this.controller.close(finish)]);
  }

  private trim(): void {
    const { budgetBytes } = this;
    this.controller.trimTo(CONTROLLER_SHARE * budgetBytes);
    const roomBytes = budgetBytes * (1 - CLUSTER_SHARE - 2 * CONTROLLER_SHARE) - this.evidenceBytes;
    if (this.clusterFile.trimTo(roomBytes, this.cluster.needed(this.reachBytes))) this.onDrop();
  }
}
