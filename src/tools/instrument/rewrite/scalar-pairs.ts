// The scheme `scalar-pairs`. The other variables are read only when the countdown says so.
import type { Identifier, Node, Pattern, Program } from "estree";
import type { Insertions, Wrapping } from "./insertions.js";
import { PROBES } from "./names.js";
import { isNoScalar, Neighbours } from "./neighbours.js";
import type { SiteTable } from "./site-table.js";
import { asArgument, rangeOf, type Visit } from "./syntax.js";

function namesIn(pattern: Pattern | null): Identifier[] {
  if (pattern?.type === "ArrayPattern") return pattern.elements.flatMap(namesIn);
  if (pattern?.type === "ObjectPattern")
    return pattern.properties.flatMap((one) => namesIn(one.type === "Property" ? one.value : one));
  if (pattern?.type === "AssignmentPattern") return namesIn(pattern.left);
  if (pattern?.type === "RestElement") return namesIn(pattern.argument);
  return pattern?.type === "Identifier" ? [pattern] : [];
}

export class ScalarPairs {
  private readonly neighbours: Neighbours;

  constructor(
    private readonly sites: SiteTable,
    private readonly insertions: Insertions,
    program: Program,
  ) {
    this.neighbours = new Neighbours(program);
  }

  see(visit: Visit): void {
    const { node } = visit;
    if (node.type === "UpdateExpression") {
      const step = node.operator === "++" ? 1 : -1;
      this.around(node, node.argument, visit, node.prefix ? 0 : step);
    } else if (node.type === "AssignmentExpression") {
      if (node.left.type.endsWith("Pattern")) this.afterPattern(node.left, visit, "[", ",", "][0]");
      else if (!isNoScalar(node.right)) this.around(node, node.left, visit, 0);
    } else if (node.type === "VariableDeclarator" && node.init) {
      // One more declarator, which declares nothing.
      if (node.id.type !== "Identifier") this.afterPattern(node.id, visit, "", ",{}=[", "]");
      else if (!isNoScalar(node.init)) this.around(node.init, node.id, visit, 0);
    }
  }

  /** The new value is that of `value`, plus `step`. */
  private around(value: Node, target: Node, visit: Visit, step: number): void {
    const probe = this.probe(target, visit, step);
    if (probe) this.insertions.wrap(rangeOf(value), (first) => asArgument(value, ...probe(first)));
  }

  private afterPattern(pattern: Pattern, visit: Visit, before: string, between: string, after: string): void {
    const probes = namesIn(pattern).flatMap((target) => {
      // To read a name that nothing declares may run a getter.
      const probe = this.neighbours.isDeclared(target.name, visit) && this.probe(target, visit, 0);
      return probe ? (first: number) => probe(first).join(target.name) : [];
    });
    if (probes.length === 0) return;
    this.insertions.wrap(rangeOf(visit.node), (first) => [
      before,
      between + probes.map((probe) => probe(first)).join() + after,
    ]);
  }

  private probe(target: Node, visit: Visit, step: number): Wrapping | undefined {
    const others = this.neighbours
      .of(visit)
      .filter(({ name }) => target.type !== "Identifier" || name !== target.name);
    const [safe = [], unsafe = []] = [true, false].map((wanted) =>
      others.flatMap(({ name, isSafe }) => (isSafe === wanted ? name : [])),
    );
    const at = this.sites.add("pair", target, ["0", ...safe, ...unsafe]);
    if (at === undefined) return undefined;
    const values = `[${safe.join()}],[${unsafe.map((name) => `()=>${name}`).join()}]`;
    return (first) => [
      `(${PROBES}.isDue(`,
      `)?${PROBES}.compare(${first + at},${step},${values}):${PROBES}.release())`,
    ];
  }
}
