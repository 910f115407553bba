import { type Draft, type Entry, EXAMPLE_TEST } from "./draft.js";

const INLINE_CHARS = 90;

/** In TypeScript the example shows what YAML cannot: a test with code of its own. */
const CODED_TEST = `[
    defineTest({
      name: "kill-twice",
      summary: "Kill a node, and again as soon as it is back.",
      when: ({ cluster }) => cluster.canSpare(1),
      async run({ pick, log, signals }) {
        const victim = await pick("victim", "up");
        for (const _ of [1, 2]) {
          await victim.kill();
          await log.expect(signals.ready(victim), () => victim.start());
        }
      },
    }),
  ]`;

function keyText(key: string): string {
  if (key === "__proto__") return '["__proto__"]';
  return /^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key);
}

function literal(value: unknown, indent: string): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const items = Object.entries(value).map(
    ([key, item]) => (isList ? "" : `${keyText(key)}: `) + literal(item, `${indent}  `),
  );
  const line = isList ? `[${items.join(", ")}]` : `{ ${items.join(", ")} }`;
  if (line.length <= INLINE_CHARS) return line;
  return `${line.at(0)}\n${items.map((item) => `${indent}  ${item},\n`).join("")}${indent}${line.at(-1)}`;
}

/** The lines of the map at `path`. With `base`, it starts as that expression's. */
function mapLines(entries: readonly Entry[], path: readonly string[], base?: string): string[] {
  const indent = "  ".repeat(path.length + 1);
  const below = entries.filter((entry) => path.every((key, at) => entry.path[at] === key));
  const keys = new Set(below.map((entry) => entry.path[path.length] ?? ""));
  const lines = [...keys].flatMap((key) => {
    const own = below.filter((entry) => entry.path[path.length] === key);
    const [last, start] = [own.at(-1) as Entry, `${indent}${keyText(key)}: `];
    if (last.path.length > path.length + 1) {
      const inner = base && `${base}?.${keyText(key) === key ? key : `[${JSON.stringify(key)}]`}`;
      return [`${start}{`, ...mapLines(own, [...path, key], inner), `${indent}},`];
    }
    const text = last === EXAMPLE_TEST ? CODED_TEST : literal(last.value, indent);
    const [first, ...rest] = `${start}${text},`.split("\n");
    return [last.comment ? `${first} // ${last.comment}` : (first ?? ""), ...rest];
  });
  return base ? [`${indent}...${base},`, ...lines] : lines;
}

/** A draft as a module. With `original`, the name of a module beside it, it is that description with more keys. */
export function typescriptText({ entries }: Draft, original?: string): string {
  const base = original && "original";

  return [
    `import { defineSystem${entries.includes(EXAMPLE_TEST) ? ", defineTest" : ""} } from "fuzzy-monkey";`,
    ...(original ? [`import ${base} from ${JSON.stringify(`./${original.replace(/ts$/, "js")}`)};`] : []),
    "",
    "export default defineSystem({",
    ...mapLines(entries, [], base),

    "});\n",
  ].join("\n");
}
