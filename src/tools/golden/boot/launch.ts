import { posix } from "node:path";
import type { Launch, Machine } from "../../../backends/backend.js";
import { UsageError } from "../../../base/errors.js";
import { fillCommand, fillText, parseTemplate } from "../../../base/template.js";
import { asBytes } from "../bytes.js";
import type { Boot } from "../model.js";

export const PLACEHOLDERS = ["port", "ip", "dir", "here", "config"];
/** A configuration file has braces of its own, so only these are filled in, and all else stays as it is. */
const IN_CONFIG = /(?<!\$)\{(port|ip|dir|here)\}/g;

export function configUses(content: string, name: string): boolean {
  return [...content.matchAll(IN_CONFIG)].some(([, used]) => used === name);
}

/** The command with a session's arguments: at `{args}`, or else at its end. */
function withArgs(start: string, args: string): string {
  if (parseTemplate(start).names.includes("args")) return start.replace(/(?<![{$%\\])\{args\}/g, () => args);
  return `${start.trimEnd()} ${args}`.trimEnd();
}

export async function launchOf(boot: Boot, machine: Machine, port: number): Promise<Launch> {
  const { image, config, configPath } = boot;
  const path = config && posix.resolve(machine.dir, configPath ?? config.fileName);
  const values = new Map(
    Object.entries({ port: `${port}`, ip: "127.0.0.1", dir: machine.dir, here: machine.here, config: path }),
  );
  const lookup = (name: string): string => values.get(name) ?? "";
  const own = boot.start === undefined && image ? await machine.commandOf?.(image) : undefined;
  if (own === "") throw new UsageError("the image has no command of its own. Give the side a start.");
  const content = config?.content.replace(IN_CONFIG, (_, name: string) => asBytes(lookup(name))) ?? "";
  return {
    command: own
      ? `${own} ${fillCommand(boot.args, lookup)}`
      : fillCommand(withArgs(boot.start ?? "", boot.args), lookup),
    env: Object.fromEntries(Object.entries(boot.env).map(([key, value]) => [key, fillText(value, lookup)])),
    image,
    files: path ? { [path]: Buffer.from(content, "latin1").toString("base64") } : undefined,
  };
}
