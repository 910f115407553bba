// Values from `.env` files and the shell may be secret, so a description refers to them and does not hold them.

import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { RESERVED_NAMES } from "../../../system/placeholders.js";
import { isSecretName } from "../../../system/secret-names.js";
import { variableValue } from "../../../system/settings.js";
import { type Entry, plain } from "../draft.js";

/** While a service is worked on, one private character stands for each such value. */
const [FIRST_MARK, MARK] = [0xe000, /[\ue000-\uf8ff]/g];

function unsure(name: string): string {
  return `check what the setting for ${name} gives: Compose would read or split its value in another way.`;
}

export interface Variable {
  readonly name: string;
  readonly value: string;
  /** The absolute path of the file that gives it, unless the shell does. */
  readonly file?: string;
}

export class References {
  private readonly variables: Variable[] = [];
  /** The names of the settings for those that are used. */
  private readonly settings = new Map<Variable, string>();

  /** `here` is the description's folder. */
  constructor(
    private readonly here: string,
    private readonly notes: Set<string>,
  ) {}

  markOf(variable: Variable): string {
    const known = this.variables.findIndex(
      ({ name, file }) => name === variable.name && file === variable.file,
    );
    return String.fromCharCode(FIRST_MARK + (known >= 0 ? known : this.variables.push(variable) - 1));
  }

  /** Whether a setting would read this very value. */
  isGivenBy({ name, value, file }: Variable): boolean {
    return variableValue(name, file, this.here) === value;
  }

  /** The marked text, if its values give the real one. They do not where Compose has split a value into words. */
  choose<T extends string | string[]>(real: T, marked: T): T {
    const filled = [marked]
      .flat()
      .map((text) => text.replace(MARK, (mark) => this.variableOf(mark)?.value ?? mark));
    if (isDeepStrictEqual(filled, [real].flat())) return marked;
    const names = (String(marked).match(MARK) ?? []).flatMap((mark) => this.variableOf(mark)?.name ?? []);
    const isSecret = names.some(isSecretName);
    for (const name of names)
      this.notes.add(
        isSecret
          ? unsure(name)
          : `the value of ${name} is now in the description, as no setting can stand for it. Look at it before you share that.`,
      );
    return isSecret ? marked : real;
  }

  /** A text as a template, with a placeholder for each value that is referred to. */
  template(text: string): string {
    return plain(text).replace(MARK, (mark) => {
      const variable = this.variableOf(mark);
      if (!variable) return mark;
      if (!this.isGivenBy(variable)) this.notes.add(unsure(variable.name));
      if (!this.settings.has(variable)) this.settings.set(variable, this.freeName(variable.name));
      return `{${this.settings.get(variable)}}`;
    });
  }

  get entries(): Entry[] {
    const value = Object.fromEntries(
      [...this.settings].map(([{ name, file }, setting]) => [
        setting,
        { variable: name, ...(file && { file: relative(this.here, file) }) },
      ]),
    );
    return this.settings.size > 0
      ? [{ path: ["settings"], value, comment: "read when a run starts, so that this file holds no secret" }]
      : [];
  }

  private variableOf(mark: string): Variable | undefined {
    return this.variables[mark.charCodeAt(0) - FIRST_MARK];
  }

  private freeName(variable: string): string {
    const stem = variable.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z])/, "env");
    const isTaken = (name: string): boolean =>
      RESERVED_NAMES.includes(name) || [...this.settings.values()].includes(name);
    let name = stem;
    for (let copy = 2; isTaken(name); copy++) name = `${stem}-${copy}`;
    return name;
  }
}
