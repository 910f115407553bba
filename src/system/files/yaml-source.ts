import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Document } from "yaml";
import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, visit } from "yaml";
import { messageOf, UsageError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import type { Path, Source } from "../../base/schema/source.js";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_NESTING = 64;

function decode(file: string, bytes: Buffer): string {
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a NUL shows UTF-16 with no byte order mark
  const bad = text.search(/[\ufffd\x00]/);
  if (bad < 0) return text;
  throw new UsageError(
    `${file}:${text.slice(0, bad).split("\n").length}: this is not UTF-8. Save the file as UTF-8.`,
  );
}

/** The parser recurses, so brackets are counted first. */
function checkNesting(file: string, text: string): void {
  let depth = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    if (depth > MAX_NESTING)
      throw new UsageError(`${file}: brackets are nested more than ${MAX_NESTING} deep.`);
  }
}

function hintFor(code: string, line: string): string {
  if (line.includes("\u00a0"))
    return " The line has a no-break space, as text from a web page may. Type a plain one.";
  if (line.startsWith("```")) return " Take out the Markdown fence.";
  if (code === "BAD_DQ_ESCAPE") return " Put a pattern in 'single quotes', where a backslash is plain.";
  if (code === "TAB_AS_INDENT") return " Indent with spaces.";
  if (/[:-] +\{[\w.]+\}/.test(line)) return " A value that starts with { needs quotes around it.";
  return /^\s*[\w-]+: +[^'"].*: /.test(line)
    ? " A value with a colon and a space needs quotes around it."
    : "";
}

/** A key with nothing after it counts as absent, as when all of its entries are commented out. */
function dropEmptyKeys(document: Document): void {
  visit(document, {
    Pair(_, pair) {
      const { value } = pair;
      const isEmpty =
        isScalar(value) && value.type === "PLAIN" && /^(|~|null)$/.test(String(value.value ?? ""));
      return isEmpty || value === null ? visit.REMOVE : undefined;
    },
  });
}

function offsetOf(node: unknown, [step, ...rest]: Path): number | undefined {
  if (isSeq(node) && typeof step === "number") {
    const item = node.items[step];
    return offsetOf(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  return pair && (offsetOf(pair.value, rest) ?? (isNode(pair.key) ? pair.key.range?.[0] : undefined));
}

export function parseYaml(file: string, bytes: Buffer): Source {
  const text = decode(file, bytes);
  checkNesting(file, text);
  const lineCounter = new LineCounter();
  // Every scalar is read as text, so that `1.10` and `no` stay as written. The schema makes numbers.
  const options = { schema: "failsafe", merge: true, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(text, { ...options, lineCounter });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const cause = error.code === "MULTIPLE_DOCS" ? "A file holds one document" : error.message;
    throw new UsageError(
      printable(`${file}:${line}: ${cause}.${hintFor(error.code, text.split("\n")[line - 1] ?? "")}`),
    );
  }
  dropEmptyKeys(document);
  const lineOf = (path: Path): number => lineCounter.linePos(offsetOf(document.contents, path) ?? 0).line;
  try {
    return { file, data: document.toJS() ?? {}, lineOf };
  } catch (cause) {
    throw new UsageError(printable(`${file}: ${messageOf(cause)}.`));
  }
}

function readBytes(file: string): Buffer {
  let bytes: Buffer | undefined;
  try {
    if (statSync(file).size <= MAX_FILE_BYTES) bytes = readFileSync(file);
  } catch (error) {
    throw new UsageError(`cannot read ${file}: ${messageOf(error)}`);
  }
  if (!bytes) throw new UsageError(`${file}: it is larger than 1 MiB, the limit for a description.`);
  return bytes;
}

/** A file's text with LF for its line ends, however it was saved. */
export function readText(file: string): string {
  return decode(file, readBytes(file));
}

export function readYaml(file: string): Source {
  return parseYaml(file, readBytes(file));
}
