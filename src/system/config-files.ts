// The templates under `files`.

import { statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { UsageError } from "../base/errors.js";
import { printable } from "../base/printable.js";
import { type Path, refuse, type Source } from "../base/schema/source.js";
import { readText } from "./files/yaml-source.js";
import type { ConfigFile } from "./model.js";
import { type Names, placeholderProblems } from "./placeholders.js";
import type { WrittenFile } from "./schema/files.js";

const MOST_PROBLEMS = 20;

function lineProblems(line: string, names: Names): string[] {
  // A formatter takes a placeholder in YAML or JSON for a map.
  const spaced = [...line.matchAll(/(?<![$%\\])\{ ([A-Za-z][\w.-]*) \}/g)]
    .filter(([, name]) => placeholderProblems(`{${name}}`, "launch", names).length === 0)
    .map(([whole, name]) => `has ${whole}, which is not filled in. Write {${name}}, with no spaces.`);
  return [...placeholderProblems(line, "launch", names), ...spaced];
}

/** `path` leads to the key `files` in the description. */
export function readTemplates(
  files: readonly WrittenFile[],
  path: Path,
  source: Source,
  names: Names,
): ConfigFile[] {
  return files.map(({ target, from, text = "", once }) => {
    if (from === undefined) return { target, template: text, once };
    const file = isAbsolute(from) ? from : join(dirname(source.file), from);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile())
      refuse(source, [{ path, message: `names ${file}, which is not a file.` }]);
    const template = readText(file);
    const problems: string[] = [];
    for (const [at, line] of template.split("\n").entries())
      if (line.includes("{") && problems.length < MOST_PROBLEMS)
        problems.push(...lineProblems(line, names).map((why) => `${file}:${at + 1}: this line ${why}`));
    if (problems.length > 0) throw new UsageError(problems.slice(0, MOST_PROBLEMS).map(printable).join("\n"));
    return { target, template, once };
  });
}
