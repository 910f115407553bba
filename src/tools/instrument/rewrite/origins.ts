// Where a place in the loaded code comes from: the file itself, or a source that its map names.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { encode, type SourceMapSegment } from "@jridgewell/sourcemap-codec";
import { AnyMap, decodedMappings, type TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import { countBefore } from "../../../base/bisect.js";
import type { Insertion, Range } from "./insertions.js";

const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;
const MAP_COMMENT = /^\/[/*][#@] sourceMappingURL=([^\s*]+)/;

export interface Origin {
  readonly path: string;
  readonly line: number;
  /** The whole of that line, if its file can be had. */
  readonly text: string | undefined;
}

function readText(path: string | URL): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/** Nothing if the map is missing or damaged, which Node also passes over. */
function mapOf(code: string, path: string): TraceMap | undefined {
  const at = code.lastIndexOf(" sourceMappingURL=");
  const [, link] = MAP_COMMENT.exec(code.slice(Math.max(0, at - 3))) ?? [];
  if (at < 0 || !link) return undefined;
  try {
    const own = pathToFileURL(path);
    const [, isBase64, data] = /^data:[^,]*?(;base64)?,(.*)$/.exec(link) ?? [];
    if (data === undefined) {
      const url = new URL(link, own);
      return new AnyMap(readFileSync(url, "utf8").trim(), url.href);
    }
    return new AnyMap(isBase64 ? Buffer.from(data, "base64").toString() : decodeURIComponent(data), own.href);
  } catch {
    return undefined;
  }
}

export class Origins {
  private readonly map: TraceMap | undefined;
  private readonly lineStarts: readonly number[];
  private readonly sources = new Map<number, { readonly path: string; readonly lines: readonly string[] }>();

  constructor(
    code: string,
    private readonly path: string,
  ) {
    this.map = mapOf(code, path);
    this.lineStarts = [0, ...Array.from(code.matchAll(LINE_END), (end) => end.index + end[0].length)];
    if (!this.map) this.sources.set(0, { path, lines: code.split(LINE_END) });
  }

  get paths(): string[] {
    return this.map?.resolvedSources.map(pathOf) ?? [this.path];
  }

  /** Nothing for what a compiler has added of its own. */
  of(offset: number): Origin | undefined {
    const [row, column] = this.placeOf(offset);
    const [, index, line] = this.map ? (traceSegment(this.map, row, column) ?? []) : [column, 0, row];
    if (index === undefined || line === undefined) return undefined;
    const { path, lines } = this.source(index);
    return { path, line: line + 1, text: lines[line] };
  }

  isOneLine({ start, end }: Range): boolean {
    return this.placeOf(start)[0] === this.placeOf(end)[0];
  }

  /** A last line for the new code, with a map that allows for the insertions. Without it, stacks would be mapped wrongly. */
  commentFor(insertions: readonly Insertion[]): string {
    if (!this.map) return "";
    let next = 0;
    const mappings = decodedMappings(this.map).map((segments, row) => {
      const lineStart = this.lineStarts[row] ?? Number.POSITIVE_INFINITY;
      let shift = 0;
      return segments.map(([column, ...rest]) => {
        for (let one = insertions[next]; one; one = insertions[++next]) {
          if (one.at > lineStart + column || (one.at === lineStart + column && !one.closes)) break;
          if (one.at >= lineStart) shift += one.text.length;
        }
        return [column + shift, ...rest] as SourceMapSegment;
      });
    });
    const { names, resolvedSources: sources, sourcesContent } = this.map;
    const json = JSON.stringify({ version: 3, names, sources, sourcesContent, mappings: encode(mappings) });
    return `\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(json).toString("base64")}`;
  }

  private placeOf(offset: number): [row: number, column: number] {
    const row = countBefore(this.lineStarts, (start) => start <= offset) - 1;
    return [row, offset - (this.lineStarts[row] ?? 0)];
  }

  private source(index: number): { readonly path: string; readonly lines: readonly string[] } {
    const known = this.sources.get(index);
    if (known) return known;
    const path = pathOf(this.map?.resolvedSources[index] ?? "");
    const source = {
      path,
      lines: (this.map?.sourcesContent?.[index] ?? readText(path))?.split(LINE_END) ?? [],
    };
    this.sources.set(index, source);
    return source;
  }
}

function pathOf(url: string): string {
  return url.startsWith("file:///") ? fileURLToPath(url) : url;
}
