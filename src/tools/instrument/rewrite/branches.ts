// The scheme `branches`. Its counters are raised in place, since a call for each would cost several times as much.
import type { ChainExpression, ForInStatement, ForOfStatement, Node } from "estree";
import type { Insertions } from "./insertions.js";
import { COUNTERS, PROBES } from "./names.js";
import type { SiteTable } from "./site-table.js";
import { asArgument, rangeOf, type Visit } from "./syntax.js";

const COMPARISON = /^([!=]==?|[<>]=?|in|instanceof)$/;

const raise = (counter: number): string => `++${COUNTERS}[${counter}]`;

function isBoolean(node: Node): boolean {
  if (node.type === "UnaryExpression") return node.operator === "!";
  return node.type === "BinaryExpression" && COMPARISON.test(node.operator);
}

/** Its place makes a chain more than a value: the `this` of a call, or what to delete. */
function isReference({ node, parent }: Visit): boolean {
  const around = parent?.node;
  if (around?.type === "CallExpression") return around.callee === node;
  if (around?.type === "UnaryExpression") return around.operator === "delete";
  return around?.type === "TaggedTemplateExpression";
}

export class Branches {
  /** The `&&` and `||` whose operands have their sites already. */
  private readonly split = new Set<Node>();

  constructor(
    private readonly sites: SiteTable,
    private readonly insertions: Insertions,
  ) {}

  see(visit: Visit): void {
    const { node } = visit;
    if ("test" in node && node.test && node.type !== "SwitchCase") this.condition(node.test, false);
    else if (node.type === "LogicalExpression" && node.operator === "??") this.nullish(node.left);
    else if (node.type === "LogicalExpression" && !this.split.has(node)) this.condition(node.left, true);
    else if (node.type === "MemberExpression" && node.optional) this.nullish(node.object);
    else if (node.type === "ChainExpression" && !isReference(visit)) this.optionalCalls(node);
    else if (node.type === "ForOfStatement" || node.type === "ForInStatement") this.loop(node, visit);
  }

  /** Of `a && b`, each operand is a site, so that `b` is judged only against the runs in which `a` held. */
  private condition(node: Node, isValueUsed: boolean): void {
    if (node.type === "LogicalExpression" && node.operator !== "??") {
      this.split.add(node);
      for (const operand of [node.left, node.right]) this.condition(operand, isValueUsed);
    } else if (
      node.type === "UnaryExpression" &&
      node.operator === "!" &&
      node.argument.type === "LogicalExpression"
    )
      this.condition(node.argument, false);
    else if (node.type !== "Literal") this.operand(node, isValueUsed && !isBoolean(node));
  }

  /** V8 makes quicker code of `&&` and `||` here than of `?:`. */
  private operand(node: Node, keepsValue: boolean): void {
    const at = this.sites.add("branch", node);
    if (at === undefined) return;
    this.insertions.wrap(rangeOf(node), (first) =>
      keepsValue
        ? asArgument(node, `${PROBES}.branch(`, `,${first + at})`)
        : ["((", `)&&(${raise(first + at)},true)||(${raise(first + at + 1)},false))`],
    );
  }

  /** This ends a chain such as `a?.b`, which changes nothing where `?.` follows. */
  private nullish(node: Node): void {
    const at = this.sites.add("nullish", node);
    if (at !== undefined)
      this.insertions.wrap(rangeOf(node), (first) =>
        asArgument(node, `${PROBES}.nullish(`, `,${first + at})`),
      );
  }

  /** To touch the `a.b` of `a.b?.()` would lose its `this`. So it was there if the arguments came to be evaluated. */
  private optionalCalls(chain: ChainExpression): void {
    let link: Node = chain.expression;
    for (; link.type === "CallExpression" || link.type === "MemberExpression"; ) {
      const at =
        link.type === "CallExpression" && link.optional ? this.sites.add("nullish", link.callee) : undefined;
      if (link.type === "CallExpression" && at !== undefined) {
        this.insertions.wrap(rangeOf(chain), (first) => [
          `${PROBES}.unlessCalled(${COUNTERS}[${first + at + 1}],`,
          `,${first + at})`,
        ]);
        const [argument] = link.arguments;
        const value = argument?.type === "SpreadElement" ? argument.argument : argument;
        const end = rangeOf(link).end - 1;
        this.insertions.wrap(value ? rangeOf(value) : { start: end, end }, (first) =>
          value ? [`(${raise(first + at + 1)},`, ")"] : [`...(${raise(first + at + 1)},${PROBES}.none)`, ""],
        );
      }
      link = link.type === "CallExpression" ? link.callee : link.object;
    }
  }

  private loop({ right, body }: ForInStatement | ForOfStatement, visit: Visit): void {
    const at = this.sites.add("loop", right);
    if (at === undefined) return;
    // `continue` needs its label right on the loop.
    let whole = visit;
    while (whole.parent?.node.type === "LabeledStatement") whole = whole.parent;
    this.insertions.wrap(rangeOf(whole.node), (first) => [`{${raise(first + at + 1)};`, "}"]);
    this.insertions.wrap(rangeOf(body), (first) => [`{${raise(first + at)};`, "}"]);
  }
}
