const SIZE = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b$/i;

export const SIZE_HINT = "write a number with a unit, such as 500kB, 64MB or 1GiB";

/** Bytes in `64MB` or `1GiB`. A bare number is refused, since its unit would be a guess. */
export function parseSize(text: string): number | undefined {
  const [, amount, prefix, binary] = SIZE.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  return Math.round(
    Number(amount) * (binary ? 1024 : 1000) ** (prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0),
  );
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))}${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A number with a unit, such as `500kB`, `64MB` or `1GiB`. */
export type Size = string;
