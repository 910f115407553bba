/**
 * A node's standard output and error travel as syslog messages under a tag of ours, at severities 6 and 3.
 * They come as whole `lines`, or as Docker's `pieces` of at most 16 KiB.
 */
export interface OutputTag {
  readonly form: "lines" | "pieces";
  readonly node: string;
}

export const STDERR_SEVERITY = 3;

export function formatOutputTag(runId: string, { form, node }: OutputTag): string {
  return `${runId}.${form}.${node}`;
}

export function parseOutputTag(runId: string, app: string | undefined): OutputTag | undefined {
  if (!app?.startsWith(`${runId}.`)) return undefined;
  const [, form, node] = app.split(".");
  return node && (form === "lines" || form === "pieces") ? { form, node } : undefined;
}
