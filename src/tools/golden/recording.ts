// The reference's transcripts as a file. They are kept unmasked, so masks can change without the reference.

import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { HarnessError, messageOf, UsageError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { linesOf } from "./bytes.js";
import type { Session, Suite } from "./model.js";
import type { Take } from "./transcript.js";

const FORMAT = 1;
const MAX_FILE_BYTES = 256 * 1024 * 1024;
const AGAIN = "Record it with: fuzzy-monkey golden";

const entrySchema = z.object({
  name: z.string(),
  digest: z.string(),
  reads: z.array(
    z.object({
      step: z.int(),
      client: z.string(),
      lines: z.array(z.string().refine((line) => !/[\u0100-\uffff]/.test(line), "a character is not a byte")),
      closed: z.boolean(),
    }),
  ),
});
const fileSchema = z.object({
  format: z.literal(FORMAT, `this version reads only format ${FORMAT}`),
  sessions: z.array(entrySchema),
});

type Entry = z.output<typeof entrySchema>;

/** What the suite's recording holds, by session. It refuses a file that is none, which is thus never overwritten. */
export function readEntries({ recording }: Suite): Map<string, Entry> {
  if (!existsSync(recording)) return new Map();
  try {
    if (statSync(recording).size > MAX_FILE_BYTES) throw new Error("it is larger than 256 MiB");
    const { sessions } = fileSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(recording))));
    return new Map(sessions.map((entry) => [entry.name, entry]));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const why = issue
      ? `${issue.path.join(".") || "its content"}: ${issue.message}`
      : printable(messageOf(error));
    throw new UsageError(`${recording} cannot be read as a recording: ${why}`);
  }
}

/** The recorded take of each of these sessions. Throws unless each was recorded as it is now. */
export function readRecording(suite: Suite, sessions: readonly Session[]): Map<Session, Take> {
  const advice = `${AGAIN} ${suite.file} --record`;
  if (!existsSync(suite.recording))
    throw new UsageError(`there is no recording ${suite.recording}. ${advice}`);
  const entries = readEntries(suite);
  return new Map(
    sessions.map((session) => {
      const entry = entries.get(session.name);
      if (entry?.digest !== session.digest) {
        const why = entry ? "has changed since it was recorded in" : "is not in";
        throw new UsageError(`the session "${session.name}" ${why} ${suite.recording}. ${advice}`);
      }
      return [
        session,
        { reads: entry.reads.map(({ lines, ...read }) => ({ ...read, text: lines.join("") })) },
      ];
    }),
  );
}

/** Saves these takes, and keeps what is recorded of the suite's other sessions. */
export function writeRecording(suite: Suite, takes: ReadonlyMap<Session, Take>): void {
  const earlier = readEntries(suite);
  const sessions = suite.sessions.flatMap((session): Entry | [] => {
    const { name, digest } = session;
    const reads = takes
      .get(session)
      ?.reads.map(({ step, client, text, closed }) => ({ step, client, lines: linesOf(text), closed }));
    return reads ? { name, digest, reads } : (earlier.get(name) ?? []);
  });
  // In ASCII, so that no editor or checkout can change a byte of it.
  const text = JSON.stringify({ format: FORMAT, sessions }, undefined, 2).replace(
    /[^\n -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  if (text.length >= MAX_FILE_BYTES) throw new HarnessError("the recording would be larger than 256 MiB");
  const draft = `${suite.recording}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, `${text}\n`);
    renameSync(draft, suite.recording);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new HarnessError(`cannot write ${suite.recording}: ${messageOf(error)}`);
  }
}
