// The scheme `returns`.
import type { Node } from "estree";
import type { Insertions } from "./insertions.js";
import { PROBES } from "./names.js";
import type { SiteTable } from "./site-table.js";
import { isRequire, rangeOf, type Visit } from "./syntax.js";

function linkBefore(node: Node): Node | undefined {
  if (node.type === "CallExpression") return node.callee;
  return node.type === "MemberExpression" ? node.object : undefined;
}

const isOptional = (node: Node): boolean => "optional" in node && node.optional;

/** In `a?.b().c`, nothing can go around `a?.b()`: a missing `a` must skip `.c` too. */
function isSkippedOver({ node, parent }: Visit): boolean {
  if (!parent || linkBefore(parent.node) !== node || isOptional(parent.node)) return false;
  for (let link: Node | undefined = node; link; link = linkBefore(link)) if (isOptional(link)) return true;
  return false;
}

export class Returns {
  constructor(
    private readonly sites: SiteTable,
    private readonly insertions: Insertions,
  ) {}

  see(visit: Visit): void {
    const { node } = visit;
    if (node.type !== "CallExpression" || node.callee.type === "Super" || isSkippedOver(visit)) return;
    // Node looks for these in the text, to learn what a file exports.
    if (isRequire(node)) return;
    const at = this.sites.add("call", node);
    if (at !== undefined)
      this.insertions.wrap(rangeOf(node), (first) => [`${PROBES}.returned(`, `,${first + at})`]);
  }
}
