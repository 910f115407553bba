// Puts counters into one file's code.
import type { Build, Scheme } from "../../../triage/explain/feedback/sites.js";
import { Branches } from "./branches.js";
import { checkIn } from "./checks.js";
import { Insertions, insertInto } from "./insertions.js";
import { PROBES } from "./names.js";
import { Origins } from "./origins.js";
import { Returns } from "./returns.js";
import { ScalarPairs } from "./scalar-pairs.js";
import { SiteTable } from "./site-table.js";
import { lendsPosition, parseCode, rangeOf, walk } from "./syntax.js";

const MOST_CODE_CHARS = 10e6;
const ENDS_IN_SEMICOLON =
  /^((Expression|Return|Throw|Break|Continue|Debugger)Statement|(Variable|ExportDefault)Declaration|PropertyDefinition)$/;

export interface Loaded {
  readonly path: string;
  readonly code: string;
  readonly isModule: boolean;
  /** What the user wrote, if types have been blanked out of it to give `code`. */
  readonly written?: string;
}

export interface Rewritten {
  readonly build: Build;
  /** How many counters it has. */
  readonly size: number;
  codeFrom(firstCounter: number): string;
}

/** `nameOf` gives a source's name in reports, or nothing to leave it out. There is no result if that leaves no site. */
export function rewrite(
  { path, code, isModule, written = code }: Loaded,
  schemes: readonly Scheme[],
  nameOf: (source: string) => string | undefined,
): Rewritten | undefined {
  const origins = new Origins(written, path);
  const names = new Map(origins.paths.map((source) => [source, nameOf(source)]));
  if (![...names.values()].some(Boolean)) return undefined;
  if (code.length > MOST_CODE_CHARS) throw new Error(`it is longer than ${MOST_CODE_CHARS / 1e6} MB`);
  const { program, bareEnds } = parseCode(code, isModule);
  const insertions = new Insertions();
  const sites = new SiteTable(code, (offset) => {
    const origin = origins.of(offset);
    const file = origin && names.get(origin.path);
    return origin && file ? { file, line: origin.line, text: origin.text } : undefined;
  });
  const observers = [
    ...(schemes.includes("branches") ? [new Branches(sites, insertions)] : []),
    ...(schemes.includes("scalar-pairs") ? [new ScalarPairs(sites, insertions, program)] : []),
    ...(schemes.includes("returns") ? [new Returns(sites, insertions)] : []),
  ];
  walk({ node: program, parent: undefined, isInWith: false }, (visit) => {
    const { node, isInWith } = visit;
    if (node.type === "Identifier" && node.name.startsWith(PROBES))
      throw new Error(`it uses the name ${PROBES}`);
    // Or a bracket that is put at the end of one line or the start of the next would join the two.
    if (bareEnds.has(rangeOf(node).end) && ENDS_IN_SEMICOLON.test(node.type))
      insertions.wrap(rangeOf(node), () => ["", ";"]);
    const check = checkIn(node);
    if (check) sites.markCheck(check);
    // A wrapping has the position of its first line, which stacks would then show.
    const wouldMove = lendsPosition(visit) && !origins.isOneLine(rangeOf(node));
    if (!isInWith && !wouldMove) for (const observer of observers) observer.see(visit);
  });
  if (sites.size === 0) return undefined;
  const codeFrom = (first: number): string => {
    const list = insertions.list(first);
    return insertInto(code, list) + origins.commentFor(list);
  };
  return { build: sites.build, size: sites.size, codeFrom };
}
