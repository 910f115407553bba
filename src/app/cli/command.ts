import type { Options } from "yargs";

export type Arguments = Readonly<Record<string, unknown>>;

export interface Command {
  /** As yargs takes it, such as `run [system]`. */
  readonly usage: string;
  readonly summary: string;
  readonly positionals: Readonly<Record<string, string>>;
  readonly flags: Readonly<Record<string, Options>>;
  /** The flags whose values are patterns, and must come through as they were written. */
  readonly verbatim?: readonly string[];
  /** The flags whose value is optional, and so must follow a `=`, each with the value that it has without one. */
  readonly implied?: Readonly<Record<string, string>>;
  /** Whether a command line of the user's follows the flags. It arrives as the argument `command`. */
  readonly takesCommand?: boolean;
  readonly examples: readonly (readonly [command: string, meaning: string])[];
  /** Resolves with the exit status. */
  run(args: Arguments): Promise<number>;
}

/** A flag that takes text. Numbers stay text too, or a seed of `1e3` would become 1000. */
export function valueFlag(describe: string): Options {
  return { describe, type: "string" };
}

export function repeatedFlag(describe: string): Options {
  return { describe: `${describe} (can be repeated)`, type: "string", array: true };
}

export const SYSTEM_POSITIONAL = {
  system:
    "a shipped system such as demo or etcd, a description, or its folder; by default ./monkey.yaml or ./monkey.config.ts",
};

export const RUN_POSITIONAL = { run: "the run's folder; by default logs/latest" };

/** How the user calls this program. Started through npm, it is not on the user's own PATH. */
export function programName(): string {
  return process.env.npm_execpath ? "npx fuzzy-monkey" : "fuzzy-monkey";
}
