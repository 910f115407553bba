const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*/gy;

/** The longest that a timer can wait is just under 25 days. */
export const MAX_DURATION_MS = 24 * 86_400_000;

export const DURATION_HINT = "write a number with a unit, such as 500ms, 10s, 5m, 1h30m or 2d";

/** Milliseconds in `10s` or `1h30m`. A bare number is refused, since its unit would be a guess. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim().toLowerCase();
  let totalMs = 0;
  let end = 0;
  for (const [part, amount, unit = ""] of trimmed.matchAll(PART)) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
    end += part.length;
  }
  return end > 0 && end === trimmed.length ? Math.round(totalMs) : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 3600), "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ];
  return parts.flatMap((part) => (part[0] === 0 ? [] : part)).join("");
}

/** A number with a unit, such as `500ms`, `10s` or `1h30m`. */
export type Duration = string;
