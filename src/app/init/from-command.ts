import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, relative, resolve } from "node:path";
import type { ImageDefaults, ImageReader } from "../../backends/backend-type.js";
import { UsageError } from "../../base/errors.js";
import { commandLine, quote } from "../../base/shell-words.js";
import { fillText, parseTemplate } from "../../base/template.js";
import { containerWords, healthCommand, NO_COMMAND, unreadImage } from "./container-command.js";
import { type Draft, type Entry, plain, readyGuess } from "./draft.js";

/** Debian puts servers here, and keeps it off an ordinary user's PATH. */
const SERVER_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/sbin"];

export interface CommandOptions {
  /** One word is a line for the shell. */
  readonly command: readonly string[];
  readonly image?: string;
  readonly nodes?: number;
  readonly user?: string;
  readonly lists: Readonly<Record<string, string>>;
}

/** A node starts in a folder of its own, so a path that holds where `init` was called must say so. */
function anchored(word: string, isProgram: boolean, here: string): string {
  const [, flag = "", path = ""] = /^(--?[\w-]+=)?(.*)$/s.exec(word) ?? [];
  if (isAbsolute(path) || path.length > 255 || !existsSync(path)) return word;
  const isMeant = path.includes("/") || (!isProgram && path.includes(".") && statSync(path).isFile());
  return isMeant ? `${flag}{here}/${plain(relative(here, resolve(path)))}` : word;
}

function located(program: string): string {
  const holds = (folder: string): boolean => existsSync(join(folder, program));
  if (!/^[\w.-]+$/.test(program) || (process.env.PATH ?? "").split(delimiter).some(holds)) return program;
  const folder = SERVER_FOLDERS.find(holds);
  return folder ? join(folder, program) : program;
}

function startOf({ command, image }: CommandOptions, here: string): string {
  const adapt = (word: string, isProgram: boolean): string =>
    anchored(isProgram && !image ? located(word) : word, isProgram, here);
  const [line = ""] = command;
  if (command.length === 1 && !existsSync(line))
    return line.replace(/(?<!\S)[\w./=-]+(?!\S)/g, (word, at: number) => adapt(word, at === 0));
  // A placeholder's value is quoted when it is filled in.
  const needsQuotes = (word: string): boolean => quote(fillText(word, () => "x")).startsWith("'");
  return command
    .map((word, at) => adapt(word, at === 0))
    .map((word) => (needsQuotes(word) ? quote(word) : word))
    .join(" ");
}

/** The names of the ports that these templates use, with a client's first, as that is also `{port}`. */
function portNames(templates: readonly string[]): string[] {
  const used = templates.flatMap((template) => parseTemplate(template).names);
  const named = new Set(used.flatMap((name) => /(?:^|\.)port\.(.+)$/.exec(name)?.[1] ?? []));
  if (named.size > 0 && used.some((name) => /(?:^|\.)port$|^peers$/.test(name)))
    return [named.has("main") ? "first" : "main", ...named];
  return [...named].sort((a, b) => Number(b.startsWith("client")) - Number(a.startsWith("client")));
}

function readyOf(start: string, image: ImageDefaults | undefined): Entry {
  const check = healthCommand(image?.healthcheck);
  if (check)
    return { path: ["signals", "ready"], value: { run: plain(check) }, comment: "the image's health check" };
  const hasPort = parseTemplate(start).names.some((name) => /^port($|\.)/.test(name));
  return readyGuess([], hasPort ? "{port}" : image?.tcpPorts[0]);
}

/** A description of nodes that all run one command, one image, or that command in that image. */
export async function draftOfCommand(
  asked: CommandOptions,
  here: string,
  readImage: ImageReader,
): Promise<Draft> {
  const { command, image, nodes = 3, lists, user } = asked;
  const found = image === undefined ? undefined : await readImage(image);
  const defaults = typeof found === "object" ? found : undefined;
  const notes = typeof found === "string" ? [unreadImage(found)] : [];
  const given = command.length > 0 ? startOf(asked, here) : "";
  // As with `docker run`, a command follows the entry point.
  const own = plain(commandLine(containerWords({ command: given ? [] : undefined }, defaults)));
  const start = [own, given].filter(Boolean).join(" ");
  if (!start && defaults) throw new UsageError(`the image ${image} has no command. Give one after --.`);
  const ports = portNames([start, ...Object.values(lists)]);
  const entries: (Entry | false)[] = [
    { path: ["nodes"], value: nodes },
    nodes < 3 && {
      path: ["quorum"],
      value: "none",
      comment: "so few nodes could spare none from a majority",
    },
    image !== undefined && { path: ["image"], value: image },
    user !== undefined && { path: ["user"], value: user },
    ports.length > 0 && { path: ["ports"], value: ports, comment: "each node gets its own" },
    ...Object.entries(lists).map(([name, value]) => ({ path: ["lists", name], value })),
    { path: ["start"], value: start || NO_COMMAND },
    readyOf(start, defaults),
  ];
  return { entries: entries.filter((entry) => entry !== false), notes };
}
