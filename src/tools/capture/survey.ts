// Reads a whole capture before any of it is played, so that damage is never taken for the program's fault.
import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { Damage } from "./damage.js";
import { HEADING, KILLED, START } from "./line.js";
import type { Start } from "./orders.js";
import { CaptureReader } from "./reader.js";
import { decode } from "./values.js";

const text = z.string().refine((value) => !value.includes("\0"), "holds a NUL");
const startSchema: z.ZodType<Start> = z.object({
  main: text.optional(),
  args: z.array(text),
  cwd: text,
  seenAs: text.optional(),
  node: text,
  execPath: text,
  flags: z.array(text),
  nodeOptions: text,
  pid: z.number(),
  ppid: z.number(),
  timeOrigin: z.number(),
  timeZone: text,
  locale: text,
  terminals: z.record(z.string(), z.tuple([z.number(), z.number()])),
});

export interface Survey {
  readonly start: Start;
  /** The line of the last event. */
  readonly lastLine: number;
  /** How long the recorded life lasted. */
  readonly ms: number;
  readonly tornLine: number | undefined;
}

export function readStart(reader: CaptureReader): Start {
  const first = reader.next();
  if (!first) throw new Damage(`there is no event. A capture has "${HEADING}", and then ${START}`);
  if (first.name !== START) throw new Damage(`the first event must be ${START}`);
  const { data, error } = startSchema.safeParse(first.args[0]);
  if (data) return data;
  throw new Damage(
    error.issues.map(({ path, message }) => `${[START, ...path].join(".")}: ${message}`).join("; "),
  );
}

export function survey(file: string, fd: number): Survey {
  const reader = new CaptureReader(fd);
  try {
    const start = readStart(reader);
    let [lastLine, isDead] = [reader.line, false];
    let ms = 0;
    for (let event = reader.next(); event; event = reader.next()) {
      if (isDead) throw new Damage(`no event can follow ${KILLED}`);
      if (event.name === START) throw new Damage(`${START} can only be the first event`);
      for (const value of [...event.args, event.answer?.[1] ?? null]) decode(value);
      ms = Math.max(ms, event.time ?? 0);
      [lastLine, isDead] = [reader.line, event.name === KILLED];
    }
    return { start, lastLine, ms, tornLine: reader.tornLine };
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    throw new UsageError(`${file}:${Math.max(1, reader.line)}: ${error.message}.`);
  }
}
