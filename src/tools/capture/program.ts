// Finds the code and the Node that a capture is to be played with, and makes their command line.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, relative, resolve } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { PlaybackOrders, Start } from "./orders.js";

/** These would open a port, write a file, or read one whose contents the capture already has. */
const UNPLAYED =
  /^--(inspect|env-file|(cpu|heap)-prof|prof$|report-|redirect-warnings|trace-event|heapsnapshot)/;
const TAKES_NEXT_WORD =
  /^--(inspect-port|env-file(-if-exists)?|.*-(dir|directory|name|filename|interval|signal|categories|pattern|limit)|redirect-warnings)$/;

function playable(flags: readonly string[]): string[] {
  const isDropped = (flag = ""): boolean => UNPLAYED.test(flag);
  return flags.filter(
    (flag, at) =>
      !isDropped(flag) && !(isDropped(flags[at - 1]) && TAKES_NEXT_WORD.test(flags[at - 1] ?? "")),
  );
}

function isProgram(path: string): boolean {
  try {
    return Boolean(createRequire(path).resolve(path));
  } catch {
    return false;
  }
}

function findMain(file: string, { main, cwd }: Start, given: string | undefined): string | undefined {
  if (given !== undefined && !isProgram(resolve(given)))
    throw new UsageError(`--program ${given}: there is no such file.`);
  if (given !== undefined) return resolve(given);
  if (main === undefined) return undefined;
  // The second is for a project that is checked out in another place.
  const found = [resolve(dirname(file), main), resolve(relative(cwd, main))].find(isProgram);
  if (found) return found;
  throw new UsageError(
    `${file} is a capture of ${main}, which is not there. Say where it is with --program.`,
  );
}

/** The two folders that are left when what both paths end in is taken off. */
export function movedFolders(now: string, then: string): PlaybackOrders["moved"] {
  if (now === then) return undefined;
  const [ours, theirs] = [dirname(now).split("/"), dirname(then).split("/")];
  while (ours.length > 2 && theirs.length > 2 && ours.at(-1) === theirs.at(-1)) {
    ours.pop();
    theirs.pop();
  }
  return [ours.join("/"), theirs.join("/")];
}

function majorOf(version: string): string | undefined {
  return /\d+/.exec(version)?.[0];
}

export interface Program {
  readonly command: readonly string[];
  readonly cwd: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly moved: PlaybackOrders["moved"];
  /** Set if the Node is known to be of another major version than the capture's. */
  readonly caution?: string;
}

export function programOf(
  file: string,
  start: Start,
  chosen: { readonly program?: string; readonly node?: string },
): Program {
  const main = findMain(file, start, chosen.program);
  const isOwnRight = majorOf(start.node) === majorOf(process.version);
  // In a container, that path was another machine's.
  const recorded = !start.seenAs && existsSync(start.execPath) ? start.execPath : undefined;
  const node = chosen.node ?? (isOwnRight ? process.execPath : recorded);
  const then = start.seenAs ?? start.main;
  return {
    command: [
      node?.includes("/") ? resolve(node) : (node ?? process.execPath),
      ...playable(start.flags),
      "--",
      ...(main ? [main] : []),
      ...start.args,
    ],
    cwd: existsSync(start.cwd) ? start.cwd : undefined,
    env: {
      ...process.env,
      NODE_OPTIONS: playable(start.nodeOptions.split(" ")).join(" "),
      TZ: start.timeZone,
      LC_ALL: start.locale.replaceAll("-", "_"),
    },
    moved: main && then?.startsWith("/") ? movedFolders(main, then) : undefined,
    caution: node
      ? undefined
      : `It was captured on Node ${start.node} and played on ${process.version}. Choose another with --node.`,
  };
}
