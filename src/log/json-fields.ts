import { withoutColour } from "./record.js";

let lastText: string | undefined;
let lastValue: unknown;

/** An id of 64 bits would lose its last digits as a number. */
function withLongNumbersQuoted(text: string): string {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return text;
  return text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${token}"` : token,
  );
}

/** All patterns ask about the same line in turn, so it is parsed once. */
function parsed(text: string): unknown {
  if (text === lastText) return lastValue;
  lastText = text;
  try {
    lastValue = /^\s*\{/.test(text) ? JSON.parse(withLongNumbersQuoted(text)) : undefined;
  } catch {
    lastValue = undefined;
  }
  return lastValue;
}

/** Nothing, unless the text is a JSON object. */
export function jsonObjectOf(text: string): Readonly<Record<string, unknown>> | undefined {
  return parsed(text) as Record<string, unknown> | undefined;
}

function valueAt(value: unknown, path: string): unknown {
  if (typeof value !== "object" || value === null) return undefined;
  // A key may have dots of its own, as `log.level` has in some formats.
  for (let end = path.length; end > 0; end = path.lastIndexOf(".", end - 1)) {
    const key = path.slice(0, end);
    if (!Object.hasOwn(value, key)) continue;
    const found =
      end === path.length ? Reflect.get(value, key) : valueAt(Reflect.get(value, key), path.slice(end + 1));
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A field of a line that is a JSON object, as text. Nothing if it is absent, or an object or a list. */
export function fieldOf(text: string, path: string): string | undefined {
  const value = valueAt(parsed(text), path);
  return value === undefined || (typeof value === "object" && value !== null)
    ? undefined
    : withoutColour(String(value));
}
