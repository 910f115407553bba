// Files to and from a host, as tar archives.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { posix } from "node:path";
import { text } from "node:stream/consumers";
import { within } from "../../base/deadline.js";
import { HarnessError } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import type { NodeFile } from "../backend.js";
import { takeFiles } from "../linux/tar-files.js";
import { HERE } from "./claim.js";
import type { Connection } from "./connection.js";
import { greet } from "./session.js";

const COPY_LIMIT_MS = 600_000;
const LEFT_OUT = [".git", "./logs"];
export const UNPACK_HERE = `tar -x -o -f - -C ${HERE}`;

/** Copies the description's folder to the host, as the login user. */
export function sendFolder(connection: Connection, folder: string, signal: AbortSignal): Promise<void> {
  const what = `copying ${folder} to ${connection.host.label}`;
  return connection.transfers(async () => {
    const session = await connection.session(false, (greeting) => `${greet(greeting)}; exec ${UNPACK_HERE}`);
    const leftOut = LEFT_OUT.map((name) => `--exclude=${name}`);
    const env = { ...process.env, LC_ALL: "C" };
    const tar = spawn("tar", ["-c", "-f", "-", "-C", folder, ...leftOut, "."], { env });
    tar.stdout.pipe(session.stdin);
    void session.closed.then(() => tar.stdout.destroy());
    try {
      const ends = Promise.all([once(tar, "close"), text(tar.stderr), session.closed]);
      const [[packed], said, unpacked] = await within(ends, COPY_LIMIT_MS, what, signal);
      if (unpacked !== 0) throw new HarnessError(`${what} failed: ${session.complaint}`);
      // The run's own folder may be in there, and is being written to.
      const hasOnlyChanged = packed === 1 && /^(.*(as|before) we read it\n)+$/.test(said);
      if (packed !== 0 && !hasOnlyChanged) throw new HarnessError(`${what} failed: ${said.trim()}`);
    } finally {
      tar.stdout.destroy();
      session.hangUp();
    }
  });
}

/** Hands over each regular file at or below an absolute path. */
export function fetchFiles(
  connection: Connection,
  path: string,
  take: (file: NodeFile) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const [folder, name] = [posix.dirname(path), `./${posix.basename(path)}`];
  return connection.transfers(async () => {
    signal.throwIfAborted();
    const pack = `read -r _ && [ -e ${quote(path)} ] && exec tar -c -f - -C ${quote(folder)} ${quote(name)}`;
    const session = await connection.session(true, (greeting) => `${greet(greeting)}; ${pack}`);
    session.stdin.write("\n");
    await takeFiles(session.stdout, folder, take, signal).finally(() => session.hangUp());
  });
}
