const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

export type Quoting = "none" | "single" | "double";

/** `value` as text that a POSIX shell reads back unchanged, at a place with the given quoting. */
export function quote(value: string, inside: Quoting = "none"): string {
  if (inside === "double") return value.replace(/["$`\\]/g, "\\$&");
  const escaped = value.replaceAll("'", "'\\''");
  return inside === "single" || PLAIN_WORD.test(value) ? escaped : `'${escaped}'`;
}

export function commandLine(words: readonly string[]): string {
  return words.map((word) => quote(word)).join(" ");
}

/** Which quotes are open at the end of `script`. `$(...)` starts afresh, also inside double quotes. */
export function quotingAfter(script: string): Quoting {
  const open: string[] = [];
  for (let at = 0; at < script.length; at++) {
    const [char, top] = [script.charAt(at), open.at(-1)];
    if (top === "'" || top === "#") {
      if (char === (top === "#" ? "\n" : "'")) open.pop();
    } else if (char === "\\") at++;
    else if (char === "$" && script[at + 1] === "(") open.push(script.charAt(++at));
    else if (top === '"') {
      if (char === '"') open.pop();
    } else if (char === "'" || char === '"' || char === "(") open.push(char);
    else if (char === "#" && /^[\s;]?$/.test(script.charAt(at - 1))) open.push(char);
    else if (char === ")") open.pop();
  }
  const top = open.at(-1);
  return top === "'" ? "single" : top === '"' ? "double" : "none";
}
