// The values in a capture. What JSON lacks is an object with one key that starts with `$`.
import { Damage } from "./damage.js";
import { type Fields, KINDS, type Kind } from "./value-kinds.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

const MOST_DEPTH = 64;

const RAISERS = new Map<string, Kind["raise"]>([
  ["$undefined", () => undefined],
  ["$opaque", () => undefined],
  ["$number", Number],
  ["$bigint", BigInt],
  ["$fields", Object.fromEntries],
  ...KINDS.map(({ tag, raise }) => [tag, raise] as const),
]);

function tagOf(keys: readonly string[]): string | undefined {
  return keys.length === 1 && keys[0]?.startsWith("$") ? keys[0] : undefined;
}

function deeper(depth: number): number {
  if (depth >= MOST_DEPTH) throw new Damage(`a value is nested more than ${MOST_DEPTH} deep`);
  return depth + 1;
}

function mapFields<From, To>(fields: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, map(value)]));
}

export function encode(value: unknown, depth = 0): Json {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (Object.is(value, -0)) return { $number: "-0" };
  if (typeof value === "number") return Number.isFinite(value) ? value : { $number: String(value) };
  if (value === undefined) return { $undefined: true };
  if (typeof value === "bigint") return { $bigint: String(value) };
  if (typeof value !== "object") return { $opaque: typeof value };
  const inner = deeper(depth);
  if (Array.isArray(value)) return Array.from(value, (item) => encode(item, inner));
  const found = KINDS.find(({ is }) => is(value));
  if (found) return { [found.tag]: encode(found.lower(value as never), inner) };
  if (tagOf(Object.keys(value))) return { $fields: encode(Object.entries(value), inner) };
  return mapFields(value as Fields, (field) => encode(field, inner));
}

export function decode(json: Json, depth = 0): unknown {
  if (typeof json !== "object" || json === null) return json;
  // One more than `encode` allows, since it writes even `undefined` as an object.
  const inner = deeper(depth - 1) + 1;
  if (Array.isArray(json)) return json.map((item) => decode(item, inner));
  const tag = tagOf(Object.keys(json));
  if (!tag) return mapFields(json, (field) => decode(field, inner));
  const [raise, lowered] = [RAISERS.get(tag), decode(json[tag] ?? null, inner)];
  if (!raise) throw new Damage(`${tag} is not a kind of value`);
  try {
    return raise(lowered as never);
  } catch {
    throw new Damage(`${JSON.stringify(json).slice(0, 60)} is not a valid ${tag}`);
  }
}
