/** Node's options with the preload put first. Only within double quotes may a path hold spaces. */
export function requireOption(preload: string): string {
  return `--require "${preload.replace(/["\\]/g, "\\$&")}"`;
}
