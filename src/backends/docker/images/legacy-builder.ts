// What Docker's legacy builder gets wrong. It fails on some of it, but passes over the rest without a word.
const NEEDS_BUILDKIT: readonly [RegExp, string][] = [
  [/^(?:RUN|COPY|ADD)\s(?:.*\s)?\d*<<-?["']?[A-Za-z_]/i, "a here-document"],
  [/^(?:RUN|COPY|ADD)(?:\s+--(?:from|chown)=\S+)*\s+(--(?!from=|chown=)[a-z-]+)/i, "the flag"],
  [/^(?:FROM|ARG)\s.*\b((?:BUILD|TARGET)(?:PLATFORM|OS|ARCH|VARIANT))\b(?!=)/i, "the argument"],
  [/^ADD\s(?:.*\s)?["[]*(?:git@|git:\/\/|\w+:\/\/\S+\.git(?![\w./-]))/i, "a Git repository"],
];
/** Takes `<<` out of quoted text, by dropping each quotation that has one. */
const QUOTED_ARROWS = /("[^"<]*"|'[^'<]*')|"[^"]*"|'[^']*'/g;

/** The first thing in a Dockerfile that only BuildKit or Buildah understands, with its line. */
export function modernFeatureIn(dockerfile: string): { line: number; feature: string } | undefined {
  const continuation = /^#\s*escape\s*=\s*`/im.test(dockerfile) ? "`" : "\\";
  let [instruction, line] = ["", 0];
  for (const [at, written] of [...dockerfile.split("\n"), "."].entries()) {
    const text = written.trim();
    if (text === "" || text.startsWith("#")) continue;
    if (instruction === "") line = at + 1;
    instruction += text.endsWith(continuation) ? `${text.slice(0, -1)} ` : text;
    if (text.endsWith(continuation)) continue;
    for (const [form, what] of NEEDS_BUILDKIT) {
      const found = form.exec(instruction.replace(/^ONBUILD\s+/i, "").replace(QUOTED_ARROWS, "$1"));
      if (found) return { line, feature: found[1] ? `${what} ${found[1]}` : what };
    }
    instruction = "";
  }
  return undefined;
}
