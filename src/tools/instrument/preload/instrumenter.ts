// Decides of each file that loads what Node gets in its place.
import Module from "node:module";
import { messageOf } from "../../../base/errors.js";
import { buildIdOf } from "../../../triage/explain/feedback/build-id.js";
import type { Orders } from "../orders.js";
import { isMarked } from "../rewrite/names.js";
import { allot, type Memory } from "./memory.js";
import { OwnFiles } from "./own-files.js";
import type { Spool } from "./spool.js";

export interface Source {
  readonly code: string;
  /** As Node names it, such as `module` or `commonjs-typescript`, if it knows yet. */
  readonly format: string | undefined;
}

const { stringify } = JSON;

/** Node's own way, which leaves all else in its place. To call it would warn of an experiment that the program is not making. */
function withoutTypes(code: string): string {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return (Module as unknown as { stripTypeScriptTypes(code: string): string }).stripTypeScriptTypes(code);
  } finally {
    process.emitWarning = emitWarning;
  }
}

export class Instrumenter {
  private readonly files: OwnFiles;
  /** A file that loads again keeps its counters. */
  private readonly done = new Map<string, { readonly from: string; readonly to: Source }>();

  constructor(
    private readonly orders: Orders,
    private readonly memory: Memory,
    private readonly spool: Spool,
  ) {
    this.files = new OwnFiles(orders);
  }

  admits(path: string): boolean {
    return this.files.admits(path);
  }

  /** A file that cannot be instrumented runs as it is. */
  instrument(path: string, source: Source): Source {
    try {
      if (!this.admits(path) || isMarked(source.code)) return source;
      const known = this.done.get(path);
      const to = known?.from === source.code ? known.to : this.rewritten(path, source);
      this.done.set(path, { from: source.code, to });
      return to;
    } catch (error) {
      const why = error instanceof RangeError ? "it is nested too deeply" : messageOf(error);
      this.spool.note(`${this.files.nameOf(path, path) ?? path} is not instrumented: ${why}`);
      return source;
    }
  }

  private rewritten(path: string, source: Source): Source {
    // Not imported above, so that a thread that loads none of the program's files does without the parser.
    const { rewrite } = require("../rewrite/rewrite.js") as typeof import("../rewrite/rewrite.js");
    const format = source.format?.replace(/-?typescript$/, "") || undefined;
    const code = source.format?.endsWith("typescript") ? withoutTypes(source.code) : source.code;
    const loaded = { path, code, written: source.code, isModule: format === "module" };
    const result = rewrite(loaded, this.orders.schemes, (origin) => this.files.nameOf(origin, path));
    if (!result) return source;
    const json = stringify(result.build);
    const id = buildIdOf(json);
    this.spool.putBuild(id, json);
    return { format, code: result.codeFrom(allot(this.memory, id, result.size)) };
  }
}
