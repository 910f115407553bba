import { pinsOf, type ReplayedTest } from "../script.js";
import { type Sequence, slowNodesOf } from "./moves.js";

const MOST_NAME_CHARS = 60;

export function testNameFor(steps: Sequence, taken: readonly string[]): string {
  const name = ["shrunk", ...steps.map(({ test }) => test)].join("-").slice(0, MOST_NAME_CHARS);
  const numbered = [name, ...taken.map((_, at) => `${name}-${at + 2}`)];
  return numbered.find((one) => !taken.includes(one)) ?? name;
}

function objectText(entries: readonly (readonly [string, string])[]): string {
  const keyText = (key: string): string => (/^[a-z]\w*$/i.test(key) ? key : JSON.stringify(key));
  return entries.length === 0
    ? "{}"
    : `{ ${entries.map(([key, value]) => `${keyText(key)}: ${value}`).join(", ")} }`;
}

function stepText({ test, draws, leader }: ReplayedTest): string {
  // A gap is drawn below 0 to be none half the time.
  const plain = draws.map((draw) =>
    draw.role === "delay" ? { ...draw, value: Math.max(0, Number(draw.value)) } : draw,
  );
  const pinned = Object.entries(pinsOf(plain).draws).map(([name, values]): [string, string] => {
    const text = values.map((value) => JSON.stringify(value)).join(", ");
    return [name, values.length === 1 ? text : `[${text}]`];
  });
  return objectText([
    ["test", JSON.stringify(test)],
    ...(leader ? [["leader", JSON.stringify(leader)] as const] : []),
    ["draws", objectText(pinned)],
  ]);
}

/** A file for a user's `tests-bank/`. */
export function testFileText(name: string, steps: Sequence, signature: string): string {
  const speeds = Object.entries(slowNodesOf(steps)).map(([node, share]) => [node, `${share}`] as const);
  return [
    'import { defineTest } from "fuzzy-monkey";',
    "",
    "// A node's name stands for the same node in every step. A delay of 0 is as short as its test allows.",
    "export default defineTest({",
    `  name: ${JSON.stringify(name)},`,
    `  summary: ${JSON.stringify(`A short way to ${signature}`)},`,
    ...(speeds.length > 0 ? [`  speeds: ${objectText(speeds)},`] : []),
    "  steps: [",
    ...steps.map((step) => `    ${stepText(step)},`),
    "  ],",
    "});",
    "",
  ].join("\n");
}
