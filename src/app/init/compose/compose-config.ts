// Asks the user's own Compose what a project comes to.
import { spawnSync } from "node:child_process";
import { UsageError } from "../../../base/errors.js";

const COMMANDS = [["docker", "compose"], ["docker-compose"]] as const;
const [LIMIT_MS, MAX_BYTES] = [60_000, 64e6];

export type Resolution =
  | { readonly data: unknown; readonly warnings: readonly string[] }
  | { readonly data?: undefined; readonly error: string };

/** `flags` go after `config`, and `env` is added to the shell's variables. */
export type ComposeConfig = (how?: {
  readonly flags?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}) => Resolution;

/** Compose doubles every dollar sign, so that its output can be read as a Compose file again. */
function undoubled(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("$$", "$") : value;
}

/** Its warnings are log lines, as in `time="…" level=warning msg="…"`. */
function messagesIn(stderr: string): string[] {
  const lines = stderr.split("\n").filter((line) => line.trim());
  return [
    ...new Set(lines.map((line) => /^time=.* msg="(.*)"$/.exec(line)?.[1]?.replaceAll('\\"', '"') ?? line)),
  ];
}

/** With no files, Compose finds the project from `cwd` by its own rules. */
export function composeConfig(files: readonly string[], cwd: string): ComposeConfig {
  const run = ([program = "", ...words]: readonly string[], env = {}) =>
    spawnSync(program, words, {
      cwd,
      env: { ...process.env, ...env },
      encoding: "utf8",
      timeout: LIMIT_MS,
      maxBuffer: MAX_BYTES,
    });
  // Some builds give "dev" as their version.
  const isRecent = (command: readonly string[]): boolean =>
    /^(?!v?1\.)\S/.test(run([...command, "version", "--short"]).stdout ?? "");
  const command = COMMANDS.find(isRecent);
  if (!command)
    throw new UsageError(
      "reading a Compose file needs Docker Compose 2 or later, and neither docker compose nor docker-compose is one.\n" +
        "Install Docker's Compose plugin, which needs no engine for this. Or use init --image NAME, or init -- COMMAND.",
    );
  return ({ flags = [], env } = {}) => {
    const words = [...command, ...files.map((file) => `--file=${file}`), "config", "--format=json", ...flags];
    const { status, stdout, stderr, error } = run(words, env);
    const said = messagesIn(stderr ?? "");
    return status === 0
      ? { data: JSON.parse(stdout, undoubled), warnings: said }
      : { error: error?.message ?? said.join("\n") };
  };
}
