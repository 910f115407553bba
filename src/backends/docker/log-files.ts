import { posix } from "node:path";
import type Docker from "dockerode";
import { UsageError } from "../../base/errors.js";
import { fixedFolderOf } from "../linux/log-files/entry.js";
import { formatOutputTag } from "../linux/output-tag.js";
import type { Gateway } from "./gateway.js";
import { Helper } from "./helper.js";
import type { DockerRun } from "./run.js";

const LOG_FOLDERS_PATH = "/monkey-logs";

/**
 * A node's log files, followed from its sidecar so that they are read to the end after the node has died.
 * Each folder outside the node's own becomes a volume of both, which Docker fills from the node's image.
 */
export class LogFiles {
  readonly volumes: readonly string[];
  private readonly folders: readonly string[];
  private follower: Helper | undefined;

  constructor(
    private readonly run: DockerRun,
    private readonly node: string,
    private readonly paths: readonly string[],
    dataPath: string,
  ) {
    this.folders = [...new Set(paths.filter((path) => !path.startsWith(`${dataPath}/`)).map(fixedFolderOf))];
    if (this.folders.includes("/"))
      throw new UsageError("in Docker, a log file must be in a folder other than /");
    this.volumes = this.folders.map((_, at) => `${run.id}-${node}-logs${at}`);
  }

  get nodeMounts(): Docker.MountSettings[] {
    return this.folders.map((Target, at) => ({ Type: "volume", Source: this.volumes[at] ?? "", Target }));
  }

  get sidecarMounts(): Docker.MountSettings[] {
    return this.nodeMounts.map((mount, at) => ({ ...mount, Target: `${LOG_FOLDERS_PATH}/${at}` }));
  }

  async follow(sidecar: Docker.Container, { ip, port }: Gateway): Promise<void> {
    if (this.paths.length === 0) return;
    const seenThere = this.paths.map((path) => {
      const at = this.folders.indexOf(fixedFolderOf(path));
      return at < 0 ? path : `${LOG_FOLDERS_PATH}/${at}/${posix.relative(fixedFolderOf(path), path)}`;
    });
    const tag = formatOutputTag(this.run.id, { form: "files", node: this.node });
    const args = [ip, `${port}`, tag, ...seenThere];
    this.follower = await Helper.start(sidecar, `following the log files of ${this.node}`, "follower", args);
    await this.follower.expect("following");
  }

  async mark(next: () => string, lifeIsOver: boolean): Promise<void> {
    await this.follower?.tell(`${next()} ${lifeIsOver}`, "sent");
  }

  hangUp(): void {
    this.follower?.hangUp();
  }
}
