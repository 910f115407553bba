// Values from `.env` files and the shell may be secret, so a description refers to them and does not hold them.

import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { RESERVED_NAMES } from "../../../system/placeholders.js";
import { variableValue } from "../../../system/settings.js";
import { type Entry, plain } from "../draft.js";

/** While a service is worked on, one private character stands for each such value. */
const [FIRST_MARK, MARK] = [0xe000, /[\ue000-\uefff]/g];

export interface Variable {
  readonly name: string;
  readonly value: string;
  /** The absolute path of the file that gives it, unless the shell does. */
  readonly file?: string;
  /** Whether that is an `env_file`, over which the shell has no say. */
  readonly isOfService?: boolean;
}

export class References {
  /** The values of the settings that would not find theirs. */
  readonly unfound: Record<string, string> = {};
  private readonly variables: Variable[] = [];
  /** The names of the settings for those that are used. */
  private readonly settings = new Map<Variable, string>();

  /** `here` is the description's folder. */
  constructor(
    private readonly here: string,
    private readonly notes: Set<string>,
  ) {}

  markOf(variable: Variable): string {
    const known = this.variables.findIndex((one) => isDeepStrictEqual(one, variable));
    return String.fromCharCode(FIRST_MARK + (known >= 0 ? known : this.variables.push(variable) - 1));
  }

  noteSplit(name: string, isReferredTo: boolean): void {
    this.notes.add(
      isReferredTo
        ? `check what the setting for ${name} gives: Compose may split its value into several words.`
        : `the value of ${name} is now in the description, as no setting can stand for it. Look at it before you share that.`,
    );
  }

  /** A text as a template, with a placeholder for each value that is referred to. */
  template(text: string): string {
    return plain(text).replace(MARK, (mark) => {
      const variable = this.variableOf(mark);
      if (!variable) return mark;
      if (!this.settings.has(variable)) this.addSetting(variable);
      return `{${this.settings.get(variable)}}`;
    });
  }

  get entries(): Entry[] {
    const value = Object.fromEntries(
      [...this.settings].map(([{ name, file, isOfService }, setting]) => [
        setting,
        {
          variable: name,
          ...(file && { file: relative(this.here, file) }),
          ...(isOfService && { shell: false }),
        },
      ]),
    );
    return this.settings.size > 0
      ? [{ path: ["settings"], value, comment: "read when a run starts, so that this file holds no secret" }]
      : [];
  }

  private addSetting(variable: Variable): void {
    const { name, value, file, isOfService } = variable;
    const setting = this.freeName(name);
    this.settings.set(variable, setting);
    if (variableValue({ variable: name, file, shell: !isOfService }, this.here) === value) return;
    this.unfound[setting] = value;
    this.notes.add(
      `the value of ${name} may be secret, so it is left out. Before a run, set it in the shell, or give its setting the right file.`,
    );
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
