// How each side is started for a session, from what was written.
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { codeOf, messageOf } from "../../../base/errors.js";
import type { Path, Problem } from "../../../base/schema/source.js";
import { suggest } from "../../../base/spelling.js";
import { parseTemplate } from "../../../base/template.js";
import { resolveImage } from "../../../system/roles.js";
import { configUses, PLACEHOLDERS } from "../boot/launch.js";
import { asBytes } from "../bytes.js";
import type { Boot, Config, SideName } from "../model.js";
import type { WrittenSuite } from "./schema.js";

const MAX_CONFIG_BYTES = 1024 * 1024;

/** A configuration's text, or else its file. Returns what is wrong instead, if anything is. */
function readConfig(written: string, here: string): Config | string {
  if (written.includes("\n")) return { fileName: "server.conf", content: asBytes(written) };
  try {
    const path = resolve(here, written.replace(/^\{here\}\//, ""));
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_CONFIG_BYTES)
      return `is "${written}", which is not a file of at most 1 MiB.`;
    return { fileName: basename(path), content: readFileSync(path, "latin1") };
  } catch (error) {
    return `is "${written}", which ${codeOf(error) === "ENOENT" ? "does not exist" : `cannot be read: ${messageOf(error)}`}.`;
  }
}

/** Reads each side's boots, and gathers what is wrong with them. */
export class BootReader {
  readonly problems: Problem[] = [];
  private readonly configs = new Map<string, Config | string>();

  constructor(
    private readonly suite: WrittenSuite,
    private readonly here: string,
  ) {}

  /** Nothing, if none is written or it cannot be read. */
  config(written: string | undefined, path: Path): Config | undefined {
    if (written === undefined) return undefined;
    const config = this.configs.get(written) ?? readConfig(written, this.here);
    this.configs.set(written, config);
    if (typeof config !== "string") return config;
    this.complain(path, config);
    return undefined;
  }

  boot(name: SideName, at: number): Boot | undefined {
    const { suite } = this;
    const [side, session] = [suite[name], suite.sessions[at]];
    if (!side || !session) return undefined;
    const { start, env, port: fixedPort = suite.port, configPath = suite.configPath } = side;
    const args = session.args?.[name] ?? "";
    const [written, place = []] =
      (
        [
          [session.config?.[name], ["sessions", at, "config"]],
          [side.config, [name, "config"]],
          [suite.config?.[name], ["config"]],
        ] as const
      ).find(([given]) => given !== undefined) ?? [];
    const config = this.config(written, place);
    const used = [
      ...this.placeholdersOf(start ?? "", [name, "start"], "args"),
      ...this.placeholdersOf(args, ["sessions", at, "args"]),
      ...Object.entries(env).flatMap(([key, value]) => this.placeholdersOf(value, [name, "env", key])),
    ];
    if (written === undefined && (used.includes("config") || configPath))
      this.complain(
        ["sessions", at],
        `has no config for the ${name}, which has ${configPath ? "a configPath" : "{config}"}.`,
      );
    if (config && !used.includes("config") && !configPath)
      this.complain(
        place,
        `would never reach the ${name}. Put {config} into its command, or give it a configPath.`,
      );
    const isPortKnown =
      fixedPort !== undefined ||
      used.includes("port") ||
      (config ? configUses(config.content, "port") : written !== undefined);
    if (!isPortKnown)
      this.complain(
        [name],
        "is not told its port. Put {port} into its command or its config, or name its fixed one with port.",
      );
    return { start, args, image: resolveImage(side.image, this.here), env, fixedPort, config, configPath };
  }

  private placeholdersOf(template: string, path: Path, ...more: readonly string[]): readonly string[] {
    const known = [...PLACEHOLDERS, ...more];
    const { names } = parseTemplate(template);
    for (const name of names.filter((one) => !known.includes(one)))
      this.complain(
        path,
        `uses {${name}}, which is not a placeholder. ${suggest(name, known)} For plain braces, write {{${name}}}.`,
      );
    return names;
  }

  /** What is wrong with a side is wrong in every session, and is said once. */
  private complain(path: Path, message: string): void {
    if (!this.problems.slice(-100).some((one) => one.message === message && one.path.join() === path.join()))
      this.problems.push({ path, message });
  }
}
