// A pipeline's status is that of its last program, so one that is missing before it has to be found in other ways.

import { HarnessError } from "../../base/errors.js";
import { excerpt } from "../../base/printable.js";
import type { Node } from "../../cluster/node.js";
import { mustExec } from "../../cluster/processes.js";

/** What shells, interpreters and launchers say when they cannot find or run what they were given. */
const COMPLAINTS: readonly RegExp[] = [
  /^(?:\S*\/)?(?:ba|da|a)?sh: (?:(?:line )?\d+: )?(?:eval: |exec: )?[^:\s]+: (?:(?:command )?not found|Permission denied)$/,
  /^(?:\S*\/)?(?:(?:da)?sh: 0: (?:cannot|Can't) open |bash: [^:\s]+: No such file)/,
  /^(?:\S*\/)?(?:(?:env|xargs): \S+: No such file|\w+: failed to (?:run command|execute) )/,
  /: can't open file '|: No module named |^ModuleNotFoundError: |^Error: Cannot find module |^Can't open perl script /,
  /^Error: (?:Unable to access jarfile|Could not find or load main class) |^ruby: No such file/,
  // BusyBox opens its usage text so, after a flag that it does not have.
  /^BusyBox v\d.* multi-call binary|: cannot execute: required file not found$/,
];

/** The line that says that a program is missing, if any does. */
export function missingProgramIn(stderr: string): string | undefined {
  return stderr.split("\n").find((line) => COMPLAINTS.some((complaint) => complaint.test(line)));
}

const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs;
/** With these, a command may define or find its programs as it runs, or be ready for one that is missing. */
const TOO_CLEVER = /\(\s*\)|PATH=|<<|(?:^|[\s;&|(])(?:cd|case|source|\.|alias|command|which|type|hash)\s/;
const PROGRAM =
  /^[\s{!]*(?:(?:if|then|else|elif|do|while|until|exec|\w+=\S*)\s+)*([A-Za-z/.][\w/.+-]*)(?:\s|$)/;

/** The programs of a shell line that hides errors, as far as they can be told without running it. */
export function hiddenPrograms(command: string): string[] {
  const bare = command
    .replace(QUOTED, (quoted) =>
      quoted.startsWith('"') ? `\0${quoted.match(/\$\([^()"']*\)/g)?.join("") ?? ""}` : "\0",
    )
    .replace(/\$\(\([^)]*\)\)|\$\{[^}]*\}|(?:^|\s)#.*/g, "\0");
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
  const script = `for name in ${programs.join(" ")}; do case $name in */*) [ -x $name ];; *) command -v $name >/dev/null;; esac || echo $name; done`;
  const [missing] = (await mustExec(node, "look for a program", script)).split("\n");
  if (missing)
    throw new HarnessError(`${node.name} cannot run \`${excerpt(command)}\`: ${missing}: not found`);
  for (const name of programs) known.add(name);
}
