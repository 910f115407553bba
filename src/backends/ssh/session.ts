import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { race, TIMED_OUT } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { HarnessError } from "../../base/errors.js";
import { killGroup } from "../../base/proc.js";
import { complaintIn, LOGIN_LIMIT_MS } from "../linux/ssh.js";

const MAX_SAID_CHARS = 4000;

/**
 * A script that runs on a host. It opens with a greeting on both outputs, which ends whatever a login
 * prints, and then says nothing until it is spoken to.
 */
export class Session {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The status of `ssh`, once its outputs have been read. */
  readonly closed: Promise<number | null>;
  /** The process on the host that greeted. */
  pid = 0;
  private said = "";

  /** `script` is given the word to greet with. On standard output, a process id must follow it. */
  static async open(command: readonly string[], script: (greeting: string) => string): Promise<Session> {
    const [program = "", ...args] = command;
    // Ctrl-C must not reach it, or nothing could be undone in good order.
    const session = new Session(spawn(program, args, { detached: true }));
    const greeting = randomBytes(12).toString("hex");
    // The script is a grandchild of `sudo`, which would stop for good if its own child were stopped. It is
    // one compound command, so `sh` has read all of it before anything else is sent.
    session.stdin.write(`exec 3>&2 2>/dev/null; (exec 2>&3 3>&-\n${script(greeting)}\n); exit\n`);
    const greeted = Promise.all(
      [session.stdout, session.stderr].map((stream) => awaitWord(stream, greeting)),
    );
    const outcome = await race(Promise.race([greeted, session.closed]), LOGIN_LIMIT_MS);
    if (Array.isArray(outcome)) {
      [session.pid, session.said] = [Number(outcome[0]), ""];
      return session;
    }
    session.hangUp();
    throw new HarnessError(
      outcome === TIMED_OUT ? `no answer in ${formatDuration(LOGIN_LIMIT_MS)}` : session.complaint,
    );
  }

  private constructor(private readonly child: ChildProcessWithoutNullStreams) {
    ({ stdin: this.stdin, stdout: this.stdout, stderr: this.stderr } = child);
    const hear = (text: string): void => {
      this.said = (this.said + text).slice(-MAX_SAID_CHARS);
    };
    this.stdin.on("error", () => {});
    this.stderr.on("data", (chunk: Buffer) => hear(chunk.subarray(-MAX_SAID_CHARS).toString()));
    child.on("error", (error) => hear(error.message));
    this.closed = new Promise((resolve) => child.on("close", resolve));
  }

  get isOver(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  get complaint(): string {
    return complaintIn(this.said) || "the connection ended";
  }

  /** Ends this side. The script is not signalled, and sees the end of its input. */
  hangUp(): void {
    killGroup(this.child);
    for (const stream of [this.stdin, this.stdout, this.stderr]) stream.destroy();
  }
}

/** Resolves with the rest of the line that holds the word. */
function awaitWord(stream: Readable, word: string): Promise<string> {
  const line = new RegExp(`${word}(.*)\\n`);
  let text = "";
  return new Promise((resolve) => {
    stream.on("data", function look(chunk: Buffer) {
      text = text.slice(-MAX_SAID_CHARS) + chunk.toString("latin1");
      const [, rest] = line.exec(text) ?? [];
      if (rest === undefined) return;
      stream.off("data", look);
      resolve(rest);
    });
  });
}

/** Shell lines that greet, from the process that runs them. */
export function greet(greeting: string): string {
  return `echo ${greeting} >&2; echo ${greeting} $$`;
}
