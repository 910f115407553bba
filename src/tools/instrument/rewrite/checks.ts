// Where a program only notices that it has failed. What is counted there goes with the failure, and causes nothing.
import type { Node } from "estree";

const COMPLAINT = /^(process\.(exit|exitCode|abort)|console\.error)$/;

function pathOf(node: Node): string {
  if (node.type === "Identifier") return node.name;
  return node.type === "MemberExpression" && node.object.type === "Identifier"
    ? `${node.object.name}.${pathOf(node.property)}`
    : "";
}

function complains(node: Node | null | undefined): boolean {
  if (node?.type === "BlockStatement") return node.body.some(complains);
  if (node?.type === "ExpressionStatement") return complains(node.expression);
  if (node?.type === "CallExpression") return COMPLAINT.test(pathOf(node.callee));
  if (node?.type === "AssignmentExpression") return COMPLAINT.test(pathOf(node.left));
  return node?.type === "ThrowStatement";
}

/** The part of this node that is a check, if any is. */
export function checkIn(node: Node): Node | undefined {
  if (node.type === "IfStatement")
    return [node.consequent, node.alternate].some(complains) ? node.test : undefined;
  const isAssertion = node.type === "CallExpression" && /^assert($|\.)/.test(pathOf(node.callee));
  return isAssertion || (node.type === "ExpressionStatement" && complains(node)) ? node : undefined;
}
