// Taken now, before a capture or a test library replaces it.
const { bigint } = process.hrtime;

export function nowMs(): number {
  return Number(bigint()) / 1e6;
}
