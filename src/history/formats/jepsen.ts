// Jepsen's histories, in which a call and its completion are two entries, and their order is their time.
import { jsonOf, type Operation } from "../operation.js";
import { BadLine, EdnReader } from "./edn.js";

const TYPES: readonly unknown[] = ["invoke", "ok", "fail", "info"];
const LOG_ENTRY = /(?:^|\s)(\d+|:nemesis)\s+:(invoke|ok|fail|info)\s+:(\S+)(.*)/s;
const LOOKS_LIKE_ENTRY = /(?:^|\s)\d+\s+:(?:invoke|ok|fail)\s*$/;
const CUT_SHORT = /\d\s+:\w*(?:\s+:\S*)?\s*(?:(?:\[|#\{)[^\]}]*)?$/;
/** Entries that share a line are spread over it in their order. */
const SAME_LINE = 2 ** -24;

interface Entry {
  readonly line: number;
  readonly process?: unknown;
  readonly type?: unknown;
  readonly f?: unknown;
  readonly key?: unknown;
  readonly value?: unknown;
}

/** Maps one after another, or in one vector. */
export function ednEntries(text: string): Entry[] {
  const [reader, entries] = [new EdnReader(text), [] as Entry[]];
  const closer = { "[": "]", "(": ")" }[reader.peek() ?? ""];
  if (closer) reader.skipCharacter();
  while (reader.peek() !== closer) {
    const { line } = reader;
    if (reader.peek() === undefined) throw new BadLine(line, `the history ends without its ${closer}`);
    const map = reader.read();
    if (typeof map !== "object" || map === null || Array.isArray(map))
      throw new BadLine(line, "an operation must be a map");
    entries.push({ ...map, line });
  }
  reader.skipCharacter();
  if (reader.peek() !== undefined) throw new BadLine(reader.line, "something follows the end of the history");
  return entries;
}

/** The lines of a log that are about operations: process, type, function, value and perhaps an error. */
export function logEntries(text: string): Entry[] {
  const rows = text.split("\n");
  // A kill may have cut the last line short, before its value was whole.
  if (CUT_SHORT.test(rows.at(-1) ?? "")) rows.pop();
  return rows.flatMap((row, at): Entry | [] => {
    const [line, [, process, type, f, rest = ""]] = [at + 1, LOG_ENTRY.exec(row) ?? []];
    if (!type && LOOKS_LIKE_ENTRY.test(row))
      throw new BadLine(line, "expected a process, a type, a function and a value");
    if (!type || process === ":nemesis") return [];
    const reader = new EdnReader(rest, line);
    return { line, process: Number(process), type, f, value: reader.read() };
  });
}

function completed(call: Operation, { type, f, value, line }: Entry, end: number): Operation {
  if (f !== call.f)
    throw new BadLine(
      line,
      `process ${call.client} completes ${f}, but called ${call.f} on line ${Math.floor(call.start)}`,
    );
  if (type === "info") return { ...call, end };
  // `:fail` says only that the call took no effect. For a compare-and-set, it does not say that the value differed.
  if (type === "fail") return { ...call, end, outcome: "failed" };
  return { ...call, end, outcome: "ok", result: call.f === "cas" || value };
}

/** With Jepsen's independent keys, each value is `[key value]`. That shows in a read, which else has none. */
function withKeys(entries: readonly Entry[]): readonly Entry[] {
  const isPair = (value: unknown): value is [unknown, unknown] => Array.isArray(value) && value.length === 2;
  if (
    !entries.some(({ type, f, value }) => type === "invoke" && (f === "read" || f === "get") && isPair(value))
  )
    return entries;
  return entries.map((entry) =>
    isPair(entry.value) ? { ...entry, key: entry.value[0], value: entry.value[1] } : entry,
  );
}

/** A call that never completes is unknown. */
export function pairUp(entries: readonly Entry[]): Operation[] {
  const [done, underWay] = [[] as Operation[], new Map<unknown, Operation>()];
  let now = 0;
  for (const entry of withKeys(entries.filter(({ process }) => process !== "nemesis"))) {
    const { line, process: client, type, f, key = "", value } = entry;
    now = Math.max(line, now + SAME_LINE);
    if (!TYPES.includes(type)) throw new BadLine(line, ":type must be :invoke, :ok, :fail or :info");
    if (typeof f !== "string" || (typeof client !== "number" && typeof client !== "string"))
      throw new BadLine(line, "an operation needs its :process and its :f");
    const call = underWay.get(client);
    if (type === "invoke") {
      if (call)
        throw new BadLine(
          line,
          `process ${client} has not completed its call on line ${Math.floor(call.start)}`,
        );
      underWay.set(client, {
        client,
        key: typeof key === "string" ? key : jsonOf(key),
        f,
        value,
        outcome: "unknown",
        start: now,
        end: now,
      });
    } else if (call) {
      underWay.delete(client);
      done.push(completed(call, entry, now));
    } else throw new BadLine(line, `process ${client} completes a call that it never made`);
  }
  return [...done, ...underWay.values()];
}
