import { posix } from "node:path";
import { createInterface } from "node:readline";
import type Docker from "dockerode";
import { within } from "../../deadline.js";
import { HarnessError, UsageError } from "../../errors.js";
import { packageFile } from "../../package-files.js";
import { HARNESS_LIMIT_MS } from "../node.js";
import { formatOutputTag } from "../output-tag.js";
import type { ExecStreams } from "./exec.js";
import { startExec } from "./exec.js";
import type { DockerRun } from "./run.js";

const CODE_PATH = "/monkey-code";
const LOG_FOLDERS_PATH = "/monkey-logs";

/**
 * A node's log files, followed from its sidecar so that they are read to the end after the node has died.
 * Each folder outside the node's own becomes a volume of both, which Docker fills from the node's image.
 */
export class LogFiles {
  readonly volumes: readonly string[];
  private readonly folders: readonly string[];
  private follower: { readonly streams: ExecStreams; readonly answers: AsyncIterator<string> } | undefined;

  constructor(
    private readonly run: DockerRun,
    private readonly node: string,
    private readonly paths: readonly string[],
    dataPath: string,
  ) {
    this.folders = [...new Set(paths.filter((path) => !path.startsWith(`${dataPath}/`)).map(posix.dirname))];
    if (this.folders.includes("/"))
      throw new UsageError("in Docker, a log file must be in a folder other than /");
    this.volumes = this.folders.map((_, at) => `${run.id}-${node}-logs${at}`);
  }

  get nodeMounts(): Docker.MountSettings[] {
    return this.folders.map((Target, at) => ({ Type: "volume", Source: this.volumes[at] ?? "", Target }));
  }

  get sidecarMounts(): Docker.MountSettings[] {
    const code = ["dist", "package.json"].map(
      (part): Docker.MountSettings => ({
        Type: "bind",
        Source: packageFile(part),
        Target: `${CODE_PATH}/${part}`,
        ReadOnly: true,
      }),
    );
    const folders = this.nodeMounts.map((mount, at) => ({ ...mount, Target: `${LOG_FOLDERS_PATH}/${at}` }));
    return this.paths.length > 0 ? [...code, ...folders] : [];
  }

  async follow(sidecar: Docker.Container): Promise<void> {
    if (this.paths.length === 0) return;
    const { id, log } = this.run;
    const seenThere = this.paths.map((path) => {
      const at = this.folders.indexOf(posix.dirname(path));
      return at < 0 ? path : `${LOG_FOLDERS_PATH}/${at}/${posix.basename(path)}`;
    });
    const tag = formatOutputTag(id, { form: "files", node: this.node });
    const program = `${CODE_PATH}/dist/src/cluster/docker/follower-main.js`;
    const streams = await startExec(sidecar, ["node", program, log.ip, `${log.port}`, tag, ...seenThere]);
    streams.stderr.resume();
    this.follower = { streams, answers: createInterface({ input: streams.stdout })[Symbol.asyncIterator]() };
    await this.expect("following");
  }

  async mark(next: () => string, lifeIsOver: boolean): Promise<void> {
    if (!this.follower) return;
    this.follower.streams.stdin.write(`${next()} ${lifeIsOver}\n`);
    await this.expect("sent");
  }

  hangUp(): void {
    this.follower?.streams.stdin.destroy();
  }

  private async expect(word: string): Promise<void> {
    const what = `following the log files of ${this.node}`;
    const answer = await within(Promise.resolve(this.follower?.answers.next()), HARNESS_LIMIT_MS, what);
    if (answer?.value !== word)
      throw new HarnessError(`${what} failed: ${answer?.value ?? "the follower ended"}`);
  }
}
