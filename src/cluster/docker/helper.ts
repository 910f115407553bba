import { createInterface } from "node:readline";
import type Docker from "dockerode";
import { within } from "../../deadline.js";
import { HarnessError } from "../../errors.js";
import { packageFile } from "../../package-files.js";
import { HARNESS_LIMIT_MS } from "../harness-limits.js";
import type { ExecStreams } from "./exec.js";
import { startExec } from "./exec.js";

const CODE_PATH = "/monkey-code";

/** What a container needs mounted to run a helper. */
export function codeMounts(): Docker.MountSettings[] {
  return ["dist", "package.json"].map((part) => ({
    Type: "bind",
    Source: packageFile(part),
    Target: `${CODE_PATH}/${part}`,
    ReadOnly: true,
  }));
}

/** One of this package's programs, run in a container of the harness. It answers each line with a word. */
export class Helper {
  private readonly answers: AsyncIterator<string>;

  /** `what` is what it does, for errors. */
  static async start(
    container: Docker.Container,
    what: string,
    [name, ...args]: readonly string[],
  ): Promise<Helper> {
    return new Helper(
      what,
      await startExec(container, ["node", `${CODE_PATH}/dist/src/cluster/docker/${name}`, ...args]),
    );
  }

  private constructor(
    private readonly what: string,
    private readonly streams: ExecStreams,
  ) {
    streams.stderr.resume();
    this.answers = createInterface({ input: streams.stdout })[Symbol.asyncIterator]();
  }

  tell(line: string, answer: string): Promise<void> {
    this.streams.stdin.write(`${line}\n`);
    return this.expect(answer);
  }

  async expect(word: string): Promise<void> {
    const { value } = await within(this.answers.next(), HARNESS_LIMIT_MS, this.what);
    if (value !== word) throw new HarnessError(`${this.what} failed: ${value ?? "its program ended"}`);
  }

  hangUp(): void {
    this.streams.stdin.destroy();
  }
}
