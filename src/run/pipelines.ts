// A pipeline that hides its standard error hides the shell's word of a missing program too, so those are looked up.
import type { Node } from "../cluster/node.js";
import { mustExec } from "../cluster/processes.js";
import { HarnessError } from "../errors.js";
import { excerpt } from "../log/text.js";

const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs;
/** With these, a command may define or find its programs as it runs, or be ready for one that is missing. */
const TOO_CLEVER = /\(\s*\)|PATH=|<<|(?:^|[\s;&|(])(?:cd|case|source|\.|alias|command|which|type|hash)\s/;
const PROGRAM =
  /^[\s{!]*(?:(?:if|then|else|elif|do|while|until|exec|\w+=\S*)\s+)*([A-Za-z/.][\w/.+-]*)(?:\s|$)/;

/** The programs of a shell line that hides errors, as far as they can be told without running it. */
export function hiddenPrograms(command: string): string[] {
  const bare = command.replace(QUOTED, "\0").replace(/\$\(\([^)]*\)\)|\$\{[^}]*\}|(?:^|\s)#.*/g, "\0");
  if (!bare.includes("2>") || TOO_CLEVER.test(bare)) return [];
  const simple = bare
    .replaceAll("||", ";\0")
    .replaceAll(">&", ">")
    .split(/[;&|(\n]/);
  return [...new Set(simple.flatMap((one) => PROGRAM.exec(one.replace(/\).*/, ""))?.[1] ?? []))];
}

const found = new WeakMap<Node, Set<string>>();

export async function requirePrograms(node: Node, command: string): Promise<void> {
  const known = found.get(node) ?? new Set<string>();
  found.set(node, known);
  const programs = hiddenPrograms(command).filter((name) => !known.has(name));
  if (programs.length === 0) return;
  const script = `for name in ${programs.join(" ")}; do command -v $name >/dev/null || echo $name; done`;
  const [missing] = (await mustExec(node, "look for a program", script)).split("\n");
  if (missing)
    throw new HarnessError(`${node.name} cannot run \`${excerpt(command)}\`: ${missing}: not found`);
  for (const name of programs) known.add(name);
}
