// Reads EDN as plain values. The libraries for it give no line numbers, which here are the operations' time.

const MAX_DEPTH = 100;
const CLOSERS: Readonly<Record<string, string>> = { "[": "]", "(": ")", "{": "}", "#{": "}" };
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };
const WORDS = new Map<string, unknown>([
  ["nil", null],
  ["true", true],
  ["false", false],
]);
const SPACE = /(?:[\s,]+|;.*)/y;
const TOKEN = /#[{_]|[[\](){}"]|\\.[^\s,[\](){}";]*|[^\s,[\](){}";]+/y;
const STRING_PART = /[^"\\]+|\\u[\da-fA-F]{4}|\\./sy;
const NUMBER = /^[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?[MN]?$/;

/** A line that cannot be read, and why. */
export class BadLine extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** A keyword becomes its name, a map an object, and a list or a set an array. Tags are dropped. */
export class EdnReader {
  private at = 0;

  constructor(
    private readonly text: string,
    public line = 1,
  ) {}

  /** The next character that is not space or comment, without taking it. At the end there is none. */
  peek(): string | undefined {
    while (this.take(SPACE) !== undefined);
    return this.text[this.at];
  }

  skipCharacter(): void {
    this.at++;
  }

  read(depth = 0): unknown {
    if (depth > MAX_DEPTH) throw new BadLine(this.line, `values are nested more than ${MAX_DEPTH} deep`);
    const token = this.peek() && this.take(TOKEN);
    if (!token) throw new BadLine(this.line, "a value is missing");
    if (token === '"') return this.readString();
    if (Object.hasOwn(CLOSERS, token)) return this.readCollection(token, depth);
    if ("])}".includes(token)) throw new BadLine(this.line, `this ${token} closes nothing`);
    if (token === "#_") this.read(depth + 1);
    if (token.startsWith("#") && !token.startsWith("##")) return this.read(depth + 1);
    if (WORDS.has(token)) return WORDS.get(token);
    if (!NUMBER.test(token)) return token.replace(/^:/, "");
    const digits = token.replace(/[MN]$/, "");
    // Two large whole numbers must not be rounded to one.
    return /^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)) ? digits : Number(digits);
  }

  private readCollection(opener: string, depth: number): unknown {
    const [{ line }, items] = [this, [] as unknown[]];
    while (this.peek() !== CLOSERS[opener]) {
      if (this.peek() === undefined) throw new BadLine(line, `this ${opener} is never closed`);
      if (this.take(/#_/y)) this.read(depth + 1);
      else items.push(this.read(depth + 1));
    }
    this.at++;
    if (opener !== "{") return items;
    if (items.length % 2 === 1) throw new BadLine(line, "this map has a key without a value");
    return Object.fromEntries(items.flatMap((key, at) => (at % 2 === 0 ? [[key, items[at + 1]]] : [])));
  }

  private readString(): string {
    const { line } = this;
    let text = "";
    for (let part = this.take(STRING_PART); part !== undefined; part = this.take(STRING_PART)) {
      if (part[0] !== "\\") text += part;
      else
        text +=
          part.length > 2
            ? String.fromCharCode(Number.parseInt(part.slice(2), 16))
            : (ESCAPES[part.slice(1)] ?? part.slice(1));
    }
    if (this.text[this.at++] !== '"') throw new BadLine(line, "this string is never closed");
    return text;
  }

  private take(regex: RegExp): string | undefined {
    regex.lastIndex = this.at;
    const taken = regex.exec(this.text)?.[0];
    if (taken === undefined) return undefined;
    this.at += taken.length;
    for (let end = taken.indexOf("\n"); end >= 0; end = taken.indexOf("\n", end + 1)) this.line++;
    return taken;
  }
}
