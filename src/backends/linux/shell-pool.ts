import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { deferred, race, TIMED_OUT } from "../../base/deadline.js";
import { HarnessError } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import type { ExecResult } from "../backend.js";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_IDLE_SHELLS = 4;

/** A running `sh` inside a node, which reads commands from its standard input. */
export interface Shell {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Kills the shell and whatever it runs. */
  kill(): Promise<void>;
}

interface Output {
  /** Resolves with the exit status in the trailer, or when there is too much to hold. */
  readonly ended: Promise<number | "too much output">;
  text(): string;
  stop(): void;
}

/** Reads one command's output, up to the trailer that the shell prints after it. */
function readOutput(stream: Readable, token: string): Output {
  const trailer = new RegExp(`${token} (\\d+)\\n`);
  const ended = deferred<number | "too much output">();
  const chunks: Buffer[] = [];
  let size = 0;
  let tail = "";
  const onData = (chunk: Buffer): void => {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) ended.resolve("too much output");
    else chunks.push(chunk);
    tail = tail.slice(-2 * token.length) + chunk.toString("latin1");
    const found = trailer.exec(tail);
    if (found) ended.resolve(Number(found[1]));
  };
  const text = (): string => Buffer.concat(chunks).toString().split(token, 1)[0] ?? "";
  const onClose = (): void => ended.reject(new HarnessError(`the shell ended unexpectedly ${text()}`.trim()));
  if (stream.destroyed) onClose();
  stream.on("data", onData).on("close", onClose);
  return { ended: ended.promise, text, stop: () => stream.off("data", onData).off("close", onClose) };
}

/** Runs commands in a node through lasting shells, since opening one can cost far more than a command. */
export class ShellPool {
  private idle: Shell[] = [];
  private readonly all = new Set<Shell>();

  constructor(private readonly open: () => Promise<Shell>) {}

  /** `inPlace` saves starting a shell, for a command of the harness's own that leaves the lasting one as it is. */
  async exec(command: string, timeoutMs: number, inPlace = false): Promise<ExecResult> {
    const shell = this.idle.pop() ?? (await this.openOne());
    const token = randomBytes(12).toString("hex");
    const [stdout, stderr] = [readOutput(shell.stdout, token), readOutput(shell.stderr, token)];
    const trailer = `printf '${token} %d\\n'`;
    const line = inPlace ? `{ ${command}; }` : `sh -c ${quote(command)}`;
    shell.stdin.write(`${line} </dev/null; ${trailer} $?; ${trailer} 0 >&2\n`);
    const ends = [stdout.ended, stderr.ended];
    const finished = Promise.race(ends).then(async (first) =>
      typeof first === "string" ? first : ((await Promise.all(ends)).find((end) => end !== 0) ?? 0),
    );
    let reusable = false;
    try {
      const end = await race(finished, timeoutMs);
      reusable = typeof end === "number" && this.all.has(shell) && this.idle.length < MAX_IDLE_SHELLS;
      return { status: end === TIMED_OUT ? "timeout" : end, stdout: stdout.text(), stderr: stderr.text() };
    } finally {
      stdout.stop();
      stderr.stop();
      if (reusable) this.idle.push(shell);
      else if (this.all.delete(shell)) await shell.kill();
    }
  }

  /** Takes every shell out of use, and returns them for the caller to end. Later commands open new ones. */
  release(): Shell[] {
    const shells = [...this.all];
    this.all.clear();
    this.idle = [];
    return shells;
  }

  private async openOne(): Promise<Shell> {
    const shell = await this.open();
    this.all.add(shell);
    // A broken pipe also closes the outputs, which is where it is reported.
    shell.stdin.on("error", () => {});
    shell.stdout.once("close", () => {
      this.idle = this.idle.filter((other) => other !== shell);
    });
    return shell;
  }
}
