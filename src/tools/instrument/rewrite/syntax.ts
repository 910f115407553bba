// Parsing, and the walk over what was parsed.
import { parse } from "acorn";
import { KEYS } from "eslint-visitor-keys";
import type { Node, Program } from "estree";
import type { Range } from "./insertions.js";

export interface Parsed {
  readonly program: Program;
  /** Where a statement ends without its semicolon. */
  readonly bareEnds: ReadonlySet<number>;
}

export interface Visit {
  readonly node: Node;
  readonly parent: Visit | undefined;
  /** Within `with`, looking up any name may run the program's own code. */
  readonly isInWith: boolean;
}

function parseAs(code: string, sourceType: "module" | "commonjs"): Parsed {
  const bareEnds = new Set<number>();
  const onInsertedSemicolon = (at: number): void => void bareEnds.add(at);
  const program = parse(code, { ecmaVersion: "latest", sourceType, ranges: true, onInsertedSemicolon });
  return { program: program as unknown as Program, bareEnds };
}

/** Like Node, it takes code for a module if that is the only way to read it. */
export function parseCode(code: string, isModule: boolean): Parsed {
  if (isModule) return parseAs(code, "module");
  try {
    return parseAs(code, "commonjs");
  } catch (error) {
    try {
      return parseAs(code, "module");
    } catch {
      throw error;
    }
  }
}

export function rangeOf({ range: [start, end] = [0, 0] }: Node): Range {
  return { start, end };
}

/** Parents come before their children. */
export function walk(visit: Visit, see: (visit: Visit) => void): void {
  const { node } = visit;
  see(visit);
  for (const key of KEYS[node.type] ?? []) {
    const value = (node as unknown as Record<string, Node | (Node | null)[] | null>)[key];
    const isInWith = visit.isInWith || (node.type === "WithStatement" && key === "body");
    for (const child of Array.isArray(value) ? value : [value])
      if (child) walk({ node: child, parent: visit, isInWith }, see);
  }
}

export function isRequire(node: Node): boolean {
  return (
    node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "require"
  );
}

/** Whether it is iterated or taken apart. V8 gives that work the position of the expression itself. */
export function lendsPosition({ node, parent }: Visit): boolean {
  const around = parent?.node;
  if (parent && around?.type === "ChainExpression") return lendsPosition(parent);
  if (!/^(Call|Chain|Assignment|Update)Expression$/.test(node.type)) return false;
  if (around?.type === "VariableDeclarator") return around.id.type !== "Identifier";
  if (around?.type === "AssignmentExpression") return around.left.type.endsWith("Pattern");
  if (around?.type === "YieldExpression") return around.delegate;
  return around?.type === "SpreadElement" || around?.type === "ForOfStatement";
}

/** An expression with a comma in it needs brackets to be one argument. */
export function asArgument(node: Node, before: string, after: string): [string, string] {
  return node.type === "SequenceExpression" ? [`${before}(`, `)${after}`] : [before, after];
}
