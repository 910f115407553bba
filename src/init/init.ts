import { existsSync, lstatSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, messageOf, UsageError } from "../errors.js";
import { goldenAudit } from "../golden/audit.js";
import { readSource } from "../system/bank.js";
import { systemOf } from "../system/load.js";
import { descriptionIn } from "../system/locate.js";
import type { System } from "../system/model.js";
import { sourceOf } from "../system/source.js";
import { readText } from "../system/yaml-source.js";
import { draftOfCompose } from "./compose/draft.js";
import { composeFilesIn } from "./compose/project.js";
import type { Draft } from "./draft.js";
import { dataOf, EXAMPLE_AUDIT, EXAMPLE_TEST } from "./draft.js";
import type { CommandWish } from "./from-command.js";
import { draftOfCommand } from "./from-command.js";
import { imageReader } from "./image-defaults.js";
import type { Lesson } from "./learn/lesson.js";
import { learn } from "./learn/lesson.js";
import { openedUp } from "./learn/opened-description.js";
import type { Onlooker } from "./onlooker.js";
import { typescriptText } from "./typescript-text.js";
import { yamlText } from "./yaml-text.js";

const YAML_FILE = /\.ya?ml$/i;
const TOOLS = { golden: goldenAudit };

export interface InitWish extends CommandWish {
  /** A file, or a folder for `monkey.yaml`. */
  readonly target?: string;
  readonly compose: readonly string[];
  readonly learn: boolean;
}

export interface Written {
  readonly file: string;
  readonly notes: readonly string[];
  readonly lesson?: Lesson;
}

function fileFor(target = "."): string {
  if (statSync(target, { throwIfNoEntry: false })?.isDirectory() || target.endsWith("/"))
    return descriptionIn(target) ?? join(target, "monkey.yaml");
  if (/^(?:docker-)?compose\b.*\.ya?ml$/.test(basename(target)))
    throw new UsageError(
      `${target} is where the description would go. To read it, write --compose ${target}.`,
    );
  if (YAML_FILE.test(target) || /\.[cm]?[jt]s$/.test(target)) return target;
  throw new UsageError(`"${target}" is not a .yaml or .ts file, or a folder. Put -- before a command.`);
}

function occupied(file: string): UsageError {
  return new UsageError(`${file} exists, and init overwrites nothing. Name another file, or move it away.`);
}

function requireFree(file: string): void {
  if (lstatSync(file, { throwIfNoEntry: false })) throw occupied(file);
}

function write(file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    throw codeOf(error) === "EEXIST"
      ? occupied(file)
      : new UsageError(`cannot write ${file}: ${messageOf(error)}`);
  }
}

async function draftOf(wish: InitWish, here: string, onlooker: Onlooker): Promise<Draft> {
  const isOfCommand = wish.command.length > 0 || wish.image !== undefined;
  if (isOfCommand && wish.compose.length > 0)
    throw new UsageError("--compose takes no command and no --image.");
  if (isOfCommand) return draftOfCommand(wish, here, imageReader(onlooker));
  const files = wish.compose.length > 0 ? wish.compose : composeFilesIn(".");
  if (files.length === 0)
    throw new UsageError(
      "say how a node starts: init -- COMMAND, init --image NAME, or init --compose FILE. See --help.",
    );
  if (wish.nodes !== undefined || Object.keys(wish.lists).length > 0)
    throw new UsageError("--nodes and --list are for a command or an image, not for a Compose file.");
  return draftOfCompose(files, here, imageReader(onlooker));
}

/** Whatever is wrong with a draft came from the command line, and is reported before anything is written. */
function checked(file: string, { entries }: Draft): Promise<System> {
  return systemOf(sourceOf(file, dataOf(entries)), {}, TOOLS).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    const hint = error.message.includes("is not a placeholder") ? " --list NAME=TEMPLATE makes one." : "";
    throw new UsageError(`${error.message}\nNothing was written.${hint}`);
  });
}

async function writeNew(file: string, wish: InitWish, onlooker: Onlooker): Promise<Written> {
  requireFree(file);
  const here = dirname(resolve(file));
  const draft = await draftOf(wish, here, onlooker);
  const system = await checked(file, draft);
  mkdirSync(here, { recursive: true });
  const guessed = system.roles.filter(({ name }) =>
    draft.entries.some(({ isGuess, path }) => isGuess && (path[0] !== "roles" || path[1] === name)),
  );
  const hasRoles = draft.entries.some(({ path }) => path[0] === "roles");
  const lesson = wish.learn
    ? await learn({ system, guessed, data: dataOf(draft.entries), hasRoles }, onlooker)
    : undefined;
  const [audits = EXAMPLE_AUDIT] = draft.entries.filter(({ path }) => path[0] === "audits");
  const own = draft.entries.filter((entry) => entry !== audits);
  const whole = { ...draft, ...lesson, entries: [...own, ...(lesson?.entries ?? []), audits, EXAMPLE_TEST] };
  write(file, YAML_FILE.test(file) ? yamlText(whole, resolve(file)) : typescriptText(whole));
  return { file, notes: draft.notes, lesson };
}

/** The user's description stays as it is. What is learnt goes into a copy beside it. */
async function writeLearnt(original: string, wish: InitWish, onlooker: Onlooker): Promise<Written> {
  const file = original.replace(/\.\w+$/, ".learnt$&");
  requireFree(file);
  const { source, isGuessed, ...rest } = openedUp(await readSource(original));
  const system = await systemOf(source, { nodes: wish.nodes }, TOOLS);
  const lesson = await learn({ system, guessed: system.roles.filter(isGuessed), ...rest }, onlooker);
  const isYaml = YAML_FILE.test(file);
  write(
    file,
    isYaml ? yamlText(lesson, resolve(file), readText(original)) : typescriptText(lesson, basename(original)),
  );
  return { file, notes: [], lesson };
}

export function init(wish: InitWish, onlooker: Onlooker): Promise<Written> {
  const file = fileFor(wish.target);
  const hasSource =
    wish.command.length + wish.compose.length + Object.keys(wish.lists).length > 0 || wish.image;
  return (wish.learn && !hasSource && existsSync(file) ? writeLearnt : writeNew)(file, wish, onlooker);
}
