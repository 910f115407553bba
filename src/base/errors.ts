/** Bad usage or configuration. The message is complete, so no stack trace is shown. Status 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** The harness could not do its job. This says nothing about the system under test. Status 3. */
export class HarnessError extends Error {
  override readonly name: string = "HarnessError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === "object" && error !== null && "code" in error ? String(error.code) : undefined;
}

/** A fault that this machine, engine or program turns out not to allow. Its test does not apply. */
export class Unavailable extends HarnessError {}

/** Trouble that no new cluster would cure, so the run ends. */
export class DiskFull extends HarnessError {}
