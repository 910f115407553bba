// What instrumented code has in it that the program did not.

/** Two constants in the global scope that are no properties of `globalThis`: the probes, and all counters. */
export const [PROBES, COUNTERS] = ["$fm$", "$fm$c"];

const MARK = / \/\*\$fm(\d+)\*\//g;

/** Each insertion says how long it is, so that a function's own text can be had back. */
export function marked(text: string): string {
  return ` /*$fm${text.length}*/${text}`;
}

export function isMarked(code: string): boolean {
  return code.search(MARK) >= 0;
}

export function unmarked(code: string): string {
  if (!code.includes("/*$fm")) return code;
  let [text, from] = ["", 0];
  for (const { 0: mark, 1: length, index } of code.matchAll(MARK)) {
    text += code.slice(from, index);
    from = index + mark.length + Number(length);
  }
  return text + code.slice(from);
}
