// Where a project's variables may have got their values. Compose does not say, so a source counts only if its value fits.

import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isSecretName } from "../../../system/secret-names.js";
import { readVariables } from "../../../system/settings.js";
import type { Variable } from "./references.js";

/** An included project has files of its own, which are looked for this far down. */
const MAX_DEPTH = 3;
const [ENV_FILE, YAML_FILE] = [/^\.env\b|\.env$/, /\.ya?ml$/];
/** Compose itself needs these as they are. */
const OF_COMPOSE = /^(?:COMPOSE_|DOCKER_(?:HOST|CON|CERT|TLS)|PATH$|_$)/;

/** Those of a folder come before those of its subfolders. */
function filesBelow(folder: string, depth = MAX_DEPTH): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => Number(a.isDirectory()) - Number(b.isDirectory()))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (!entry.isDirectory()) return path;
        return depth > 0 && !/^\.|^node_modules$/.test(entry.name) ? filesBelow(path, depth - 1) : [];
      });
  } catch {
    // A container's data folder is often closed to the user.
    return [];
  }
}

/** Empty, if it cannot be read. It need not be the project's at all. */
function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** None, if it cannot be read: Compose would have said so, if that mattered. */
export function variablesOf(file: string): Variable[] {
  try {
    return [...readVariables(file, dirname(file))].map(([name, value]) => ({ name, value, file }));
  } catch {
    return [];
  }
}

export class VariableSources {
  /** In the order in which Compose looks at them. */
  private readonly variables: readonly Variable[];
  /** The project as the user wrote it, as far as that can be found. */
  private readonly written: string;

  /** `listing` is what Compose printed of it without filling in variables. */
  constructor(folder: string, listing: unknown) {
    const nearby = filesBelow(folder);
    const envFiles = [
      ...(process.env.COMPOSE_ENV_FILES?.split(",").map((file) => resolve(file)) ?? []).reverse(),
      join(folder, ".env"),
      ...nearby.filter((file) => ENV_FILE.test(basename(file))),
    ];
    const ofShell = Object.entries(process.env).map(([name, value = ""]) => ({ name, value }));
    this.variables = [...ofShell, ...[...new Set(envFiles)].flatMap(variablesOf)];
    const texts = nearby.filter((file) => YAML_FILE.test(file)).map(textOf);
    this.written = [JSON.stringify(listing), ...texts].join("\n");
  }

  named(name: string): Variable[] {
    return this.variables.filter((variable) => variable.name === name);
  }

  /** Whether the user wrote this value into the project itself, so that it is no more secret than the project. */
  isWritten(value: string): boolean {
    return [value, value.replaceAll("$", "$$$$"), JSON.stringify(value).slice(1, -1)].some((form) =>
      this.written.includes(form),
    );
  }

  /** The variables that may have put something into these texts. */
  namesIn(texts: string): string[] {
    // Splitting a command into words may take a value's spaces and quotes away.
    const seen = this.variables.flatMap(({ name, value }) =>
      value !== "" && value.split(/\W+/).every((part) => texts.includes(part)) ? name : [],
    );
    // One with a default is probably unset, and a mark would change what its text comes to.
    const mentioned = [...this.written.matchAll(/\$\{?([A-Za-z_]\w*)(:?[-+])?/g)].flatMap(
      ([, name = "", operator]) =>
        operator === undefined || (isSecretName(name) && operator.endsWith("-")) ? name : [],
    );
    const isEmpty = (name: string): boolean => this.named(name)[0]?.value === "";
    return [...new Set([...seen, ...mentioned.filter((name) => !isEmpty(name))])].filter(
      (name) => !OF_COMPOSE.test(name) || isSecretName(name),
    );
  }
}
