import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

/** One thing that the doctor has looked at. */
export interface Check {
  /** Something that is `missing` costs only what it says. Something that is `broken` stops the system's runs. */
  readonly state: "ok" | "missing" | "broken";
  readonly subject: string;
  readonly found: string;
  readonly lost?: string;
  readonly remedy?: string;
  /** Whether the backend that it belongs to can run nothing without it. */
  readonly isRequired?: boolean;
}

function pathOf(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function checkProgram(program: string, lost: string, remedy: string): Check {
  const path = pathOf(program);
  return path
    ? { state: "ok", subject: program, found: path }
    : { state: "missing", subject: program, found: "it is not on the PATH", lost, remedy };
}
