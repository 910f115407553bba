import { dirname, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Node, YAMLMap } from "yaml";
import { Document, isMap, isScalar, isSeq, parseDocument, Scalar } from "yaml";
import { packageFile } from "../../base/package-files.js";
import type { Draft, Entry } from "./draft.js";

/** As a description is read. */
const READING = { schema: "failsafe", merge: true } as const;
const WRITING = { lineWidth: 0, singleQuote: true } as const;
const SCHEMA_LINE = "# yaml-language-server: $schema=";
/** What a reader other than ours, such as an editor, would not take for text. */
const NOT_TEXT = /^(?:|~|null|true|false|yes|no|on|off|<<|[-+.\d][\d._:xoa-f+-]*)$/i;
const FLOW_CHARS = 100;

/** Relative where the package is installed above the description, so that it holds in another checkout. */
function schemaPath(file: string): string {
  const schema = packageFile("dist/monkey.schema.json");
  const at = schema.indexOf(`${sep}node_modules${sep}`);
  const project = at < 0 ? packageFile() : schema.slice(0, at);
  const path = file.startsWith(project + sep) ? relative(dirname(file), schema) : schema;
  return /\s/.test(path) ? pathToFileURL(schema).href : path;
}

function nodeOf(document: Document, value: unknown): Node {
  if (typeof value !== "object" || value === null) {
    const scalar = new Scalar(String(value));
    if (typeof value === "string" && NOT_TEXT.test(value)) scalar.type = Scalar.QUOTE_SINGLE;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: only double quotes keep these on one line
    if (/[\x00-\x1f\x7f-\xa0\u2028\u2029\ufeff]/.test(String(value))) scalar.type = Scalar.QUOTE_DOUBLE;
    return scalar;
  }
  const inner = (item: unknown): Node => nodeOf(document, item);
  const node = Array.isArray(value)
    ? document.createNode(value.map(inner))
    : document.createNode(new Map(Object.entries(value).map(([key, item]) => [key, inner(item)])));
  const isListOfMaps = Array.isArray(value) && value.some((item) => typeof item === "object");
  node.flow = JSON.stringify(value).length <= FLOW_CHARS && !isListOfMaps;
  if (isListOfMaps && isSeq(node))
    for (const item of node.items) if (isMap(item)) item.flow = !item.has("example");
  return node;
}

/** The map at a path. One that is an alias, or comes of a merge, is first written out. */
function mapAt(document: Document, path: readonly string[]): YAMLMap {
  let [map, data] = [document.contents as YAMLMap, document.toJS() as Record<string, unknown> | undefined];
  for (const key of path) {
    data = data && Object.hasOwn(data, key) ? (data[key] as typeof data) : undefined;
    if (!isMap(map.get(key))) map.set(new Scalar(key), nodeOf(document, data || {}));
    map = map.get(key) as YAMLMap;
    map.flow = false;
  }
  return map;
}

function put(document: Document, { path, value, comment }: Entry): void {
  const [map, key] = [mapAt(document, path.slice(0, -1)), path.at(-1)];
  const node = nodeOf(document, value);
  map.set(new Scalar(key), node);
  if (!comment) return;
  if (isScalar(node) || ("flow" in node && node.flow)) node.comment = ` ${comment}`;
  else node.commentBefore = ` ${comment}`;
}

/** A draft as the text of `file`. With `original`, it is that description with the draft's keys put in. */
export function yamlText({ entries }: Draft, file: string, original?: string): string {
  const document: Document =
    original === undefined ? new Document({}, READING) : parseDocument(original, READING);
  if (isMap(document.contents)) document.contents.flow = false;
  for (const entry of entries) put(document, entry);

  const text = document
    .toString(WRITING)
    // A comment on a whole block goes beside its key, which the library cannot do.
    .replace(/^( *[\w-]+:)\n +(#.*)$/gm, (whole, key, comment) =>
      entries.some((entry) => comment === `# ${entry.comment}`) ? `${key} ${comment}` : whole,
    );
  return `${text.includes(SCHEMA_LINE) ? "" : `${SCHEMA_LINE}${schemaPath(file)}\n`}${text}`;
}
