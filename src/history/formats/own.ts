// `history.jsonl`: one operation a line. docs/histories.md describes it.
import { z } from "zod";
import type { Operation } from "../operation.js";
import { BadLine } from "./edn.js";

const HISTORY_FORMAT = 1;

const headingSchema = z.object({ format: z.number(), model: z.string().optional() });
const operationSchema = z
  .object({
    key: z.union([z.string(), z.number()]).default("").transform(String),
    client: z.union([z.string(), z.number()]),
    node: z.string().optional(),
    f: z.string(),
    value: z.unknown().optional(),
    outcome: z.enum(["ok", "failed", "unknown"]),
    result: z.unknown().optional(),
    start: z.number().min(0).max(8e15),
    end: z.number().max(8e15),
  })
  .refine(({ start, end }) => start <= end, { error: "it is before the start", path: ["end"] });

/** Each piece has a heading of its own, so that pieces can be joined, and a file cut between them. */
export function historyText(operations: readonly Operation[], model: string | undefined): string {
  return [{ format: HISTORY_FORMAT, model }, ...operations]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");
}

/** `each` hears of each operation with its line. Where several workloads share a file, only those of `model` are read. */
export function readOwnFormat(
  text: string,
  model: string | undefined,
  each: (operation: Operation, line: number) => Operation,
): Operation[] {
  const read: { operation: Operation; line: number; heading: string | undefined }[] = [];
  let heading: string | undefined;
  for (const [at, row] of text.split("\n").entries()) {
    const line = at + 1;
    if (row.trim() === "") continue;
    let data: unknown;
    try {
      data = JSON.parse(row.trim());
    } catch {
      throw new BadLine(line, "this line is not a whole JSON object");
    }
    const piece = Object(data).f === undefined ? headingSchema.safeParse(data).data : undefined;
    if (piece && piece.format > HISTORY_FORMAT)
      throw new BadLine(line, `format ${piece.format} needs a later release of Fuzzy Monkey`);
    if (piece) {
      heading = piece.model;
      continue;
    }
    const { data: operation, error } = operationSchema.safeParse(data);
    if (!operation)
      throw new BadLine(
        line,
        `${error.issues[0]?.path.join(".") || "the operation"}: ${error.issues[0]?.message}`,
      );
    read.push({ operation, line, heading });
  }
  const ofModel = read.filter((one) => one.heading === model);
  return (ofModel.length > 0 ? ofModel : read).map(({ operation, line }) => each(operation, line));
}
