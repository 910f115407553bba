// `history.jsonl`: one operation a line. docs/histories.md describes it.
import { z } from "zod";
import type { Operation } from "../operation.js";
import { BadLine } from "./edn.js";

const HISTORY_FORMAT = 1;

const headingSchema = z.object({ format: z.number() });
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

/** `each` hears of each operation with its line. */
export function readOwnFormat(
  text: string,
  each: (operation: Operation, line: number) => Operation,
): Operation[] {
  return text.split("\n").flatMap((row, at) => {
    const line = at + 1;
    if (row.trim() === "") return [];
    let data: unknown;
    try {
      data = JSON.parse(row.trim());
    } catch {
      throw new BadLine(line, "this line is not a whole JSON object");
    }
    const format = Object(data).f === undefined ? headingSchema.safeParse(data).data?.format : undefined;
    if (format !== undefined && format > HISTORY_FORMAT)
      throw new BadLine(line, `format ${format} needs a later release of Fuzzy Monkey`);
    if (format !== undefined) return [];
    const { data: operation, error } = operationSchema.safeParse(data);
    if (!operation)
      throw new BadLine(
        line,
        `${error.issues[0]?.path.join(".") || "the operation"}: ${error.issues[0]?.message}`,
      );
    return each(operation, line);
  });
}
