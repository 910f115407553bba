import { printable } from "../base/printable.js";

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Text that is already markup. Everything else that goes into `markup` is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = string | number | Markup | readonly Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (typeof part === "object") return part.map(render).join("");
  return printable(String(part)).replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);
}

/** HTML or XML in which values stay text, whatever characters they hold. */
export function markup(texts: TemplateStringsArray, ...parts: readonly Part[]): Markup {
  return new Markup(texts.reduce((all, text, at) => all + render(parts[at - 1] ?? "") + text));
}

export function markupLines(lines: readonly string[]): Markup[] {
  return lines.map((line) => markup`${line}\n`);
}
