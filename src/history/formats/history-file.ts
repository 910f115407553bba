import { createReadStream } from "node:fs";
import { codeOf, messageOf, UsageError } from "../../base/errors.js";
import { formatSize } from "../../base/size.js";
import { plainText } from "../../log/text-input.js";
import { CHECKERS, type ModelName } from "../checkers/index.js";
import type { Operation } from "../operation.js";
import { BadLine } from "./edn.js";
import { ednEntries, logEntries, pairUp } from "./jepsen.js";
import { readOwnFormat } from "./own.js";

const MAX_BYTES = 250e6;
const OPENS_JSON = /^\s*\{\s*"/;
const OPENS_EDN = /^[[(]?[\s,]*(?:#[\w./-]+\s*)?[{\])]/;

export interface History {
  readonly operations: readonly Operation[];
  /** What its operations' starts and ends are. */
  readonly clock: "time" | "lines";
}

function fitted(operation: Operation, line: number, model: ModelName | undefined): Operation {
  if (!model) return operation;
  const { read, required, optional = [], aliases = {}, whyUnfit } = CHECKERS[model];
  const names = [read, ...required, ...optional];
  const f = Object.hasOwn(aliases, operation.f) ? (aliases[operation.f] ?? "") : operation.f;
  if (!names.includes(f))
    throw new BadLine(line, `the model ${model} has no ${f}, only ${names.join(", ")}. Is --model right?`);
  const why = whyUnfit(operation);
  if (why) throw new BadLine(line, why);
  // Jepsen repeats a write's value as its result.
  return { ...operation, f, result: f === read || f === "cas" ? operation.result : undefined };
}

/** Our own format, an EDN history or a text log, told apart by how it opens. Without `model`, any function will do. */
export function parseHistory(text: string, model: ModelName | undefined): History {
  if (OPENS_JSON.test(text))
    return { clock: "time", operations: readOwnFormat(text, model, (one, line) => fitted(one, line, model)) };
  const opening = text
    .slice(0, 100_000)
    .replace(/^\s*;.*/gm, "")
    .trimStart();
  const entries = OPENS_EDN.test(opening) ? ednEntries(text) : logEntries(text);
  if (entries.length === 0 && /[^\s[\]()]/.test(opening))
    throw new BadLine(
      1,
      "this is not a history: it is not JSON lines or EDN, and no line is an operation of Jepsen's",
    );
  return {
    clock: "lines",
    operations: pairUp(entries).map((one) => fitted(one, Math.floor(one.start), model)),
  };
}

/** `-` is standard input. */
export async function readHistory(file: string, model: ModelName | undefined): Promise<History> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of plainText(file === "-" ? process.stdin : createReadStream(file))) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error(`it is larger than ${formatSize(MAX_BYTES)}. Split it by key`);
      chunks.push(chunk);
    }
    return parseHistory(new TextDecoder().decode(Buffer.concat(chunks)), model);
  } catch (error) {
    if (error instanceof BadLine) throw new UsageError(`${file}:${error.line}: ${error.message}`);
    throw new UsageError(
      `cannot read ${file}: ${codeOf(error) === "ENOENT" ? "it does not exist" : messageOf(error)}`,
    );
  }
}
