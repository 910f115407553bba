// The variables that an assignment can be compared with, and which of them are sure to be past their dead zone.
import { analyze, type Scope, type ScopeManager, type Variable } from "eslint-scope";
import { KEYS } from "eslint-visitor-keys";
import type { Node, Program } from "estree";
import { countBefore } from "../../../base/bisect.js";
import { isRequire, rangeOf, type Visit } from "./syntax.js";

/** Only the nearest are taken, or a file's counters would grow with the square of its size. */
const MOST_NEIGHBOURS = 24;
/** Old code can declare these, where a nested function cannot name them. */
const RESERVED =
  /^(await|yield|let|static|arguments|eval|implements|interface|package|private|protected|public)$/;
const NO_SCALARS = /^(Function|ArrowFunction|Class|Object|Array|New|This)Expression$/;

/** Whether it is plain from its form that it gives no number and no string, or may give a function. */
export function isNoScalar(node: Node): boolean {
  if (node.type === "Literal") return !["number", "bigint", "string"].includes(typeof node.value);
  if (isRequire(node)) return true;
  // Stack traces name such a function after what it is assigned to.
  if (node.type === "LogicalExpression") return node.right.type.endsWith("FunctionExpression");
  if (node.type === "ConditionalExpression")
    return [node.consequent, node.alternate].some(({ type }) => type.endsWith("FunctionExpression"));
  return NO_SCALARS.test(node.type);
}

interface Candidate {
  readonly name: string;
  /** Where in the code its declaration has done its work. */
  readonly readyAt: number;
  readonly hasDeadZone: boolean;
}

function candidateOf({ name, defs: [def] }: Variable, { block }: Scope): Candidate | [] {
  if (!def || RESERVED.test(name)) return [];
  if (def.type === "Parameter" && "params" in block)
    return { name, readyAt: rangeOf(block.params.at(-1) ?? block).end, hasDeadZone: false };
  if (def.type === "CatchClause") return { name, readyAt: rangeOf(def.node.body).start, hasDeadZone: false };
  if (def.type === "ImportBinding" && def.node.type === "ImportSpecifier")
    return { name, readyAt: 0, hasDeadZone: true };
  if (def.type !== "Variable") return [];
  const { id, init } = def.node;
  if (id.type === "Identifier" && init && init.type !== "Literal" && isNoScalar(init)) return [];
  const isHead = block.type === "ForInStatement" || block.type === "ForOfStatement";
  const readyAt = isHead ? rangeOf(block.body).start : rangeOf(def.node).end;
  return { name, readyAt, hasDeadZone: def.parent.kind !== "var" };
}

export interface Neighbour {
  readonly name: string;
  /** If not, reading it may throw. */
  readonly isSafe: boolean;
}

export class Neighbours {
  private readonly scopes: ScopeManager;
  private readonly candidates = new Map<Scope, readonly Candidate[]>();

  constructor(private readonly program: Program) {
    const sourceType = program.sourceType === "module" ? "module" : "commonjs";
    this.scopes = analyze(program, {
      ecmaVersion: 2026,
      sourceType,
      ignoreEval: true,
      childVisitorKeys: KEYS,
    });
  }

  /** The nearest first. */
  of(visit: Visit): Neighbour[] {
    const [{ start }, own] = [rangeOf(visit.node), this.scopeOf(visit)];
    const [found, inner]: [Neighbour[], Scope[]] = [[], []];
    for (let scope = own; scope && found.length < MOST_NEIGHBOURS; scope = scope.upper) {
      const isOwnFunction = scope.variableScope === own?.variableScope;
      const all = this.candidatesIn(scope);
      const ready = countBefore(all, ({ readyAt }) => readyAt <= start);
      const room = MOST_NEIGHBOURS - found.length;
      const before = all.slice(Math.max(0, ready - room), ready).reverse();
      // A function may be called once later declarations have been passed, and also before earlier ones.
      const after = isOwnFunction ? [] : all.slice(ready, ready + room - before.length);
      const isInOrder = isOwnFunction && scope.type !== "switch";
      for (const { name, readyAt, hasDeadZone } of [...before, ...after]) {
        const isSafe = readyAt <= start && (!hasDeadZone || (isInOrder && readyAt > 0));
        if (!inner.some(({ set }) => set.has(name))) found.push({ name, isSafe });
      }
      inner.push(scope);
    }
    return found;
  }

  isDeclared(name: string, visit: Visit): boolean {
    for (let scope = this.scopeOf(visit); scope; scope = scope.upper) if (scope.set.has(name)) return true;
    return false;
  }

  private scopeOf(visit: Visit): Scope | null {
    for (let around: Visit | undefined = visit; around; around = around.parent) {
      const { node, parent }: Visit = around;
      const scope = this.scopes.acquire(node, true);
      if (scope) return scope;
      // What a switch is on is outside the scope of its cases.
      if (parent?.node.type === "SwitchStatement" && parent.node.discriminant === node) around = parent;
    }
    return this.scopes.acquire(this.program, true);
  }

  private candidatesIn(scope: Scope): readonly Candidate[] {
    const all =
      this.candidates.get(scope) ??
      scope.variables.flatMap((one) => candidateOf(one, scope)).sort((a, b) => a.readyAt - b.readyAt);
    this.candidates.set(scope, all);
    return all;
  }
}
