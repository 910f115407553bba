// Values from `.env` files and the shell may be secret, so a description refers to them and does not hold them.
import { relative } from "node:path";
import { RESERVED_NAMES } from "../../../system/placeholders.js";
import { isSecretName } from "../../../system/secret-names.js";
import { variableValue } from "../../../system/settings.js";
import { type Entry, plain } from "../draft.js";

/** While a service is worked on, one private character stands for each such value. */
const [FIRST_MARK, MARK] = [0xe000, /[\ue000-\uf8ff]/g];

export class References {
  private readonly settings: { readonly name: string; readonly variable: string; readonly file?: string }[] =
    [];
  private readonly used = new Set<string>();

  /** `here` is the description's folder. */
  constructor(
    private readonly here: string,
    private readonly notes: Set<string>,
  ) {}

  /** What to put in place of a variable's value. `path` is the file that gave it, and `isSplit` says that it becomes several words. */
  to(variable: string, value: string, path: string | undefined, isSplit = false): string {
    const file = path === undefined ? undefined : relative(this.here, path);
    if (value === "") return value;
    if (isSplit || variableValue(variable, file, this.here) !== value) {
      const isKept = !isSecretName(variable);
      this.notes.add(
        isKept
          ? `the value of ${variable} is now in the description, as no setting can stand for it. Look at it before you share that.`
          : `check what the setting for ${variable} gives: Compose would read or split its value in another way.`,
      );
      if (isKept) return value;
    }
    const known = this.settings.findIndex((one) => one.variable === variable && one.file === file);
    const at = known >= 0 ? known : this.settings.push({ name: this.freeName(variable), variable, file }) - 1;
    return String.fromCharCode(FIRST_MARK + at);
  }

  /** A text as a template, with a placeholder for each value that is referred to. */
  template(text: string): string {
    return plain(text).replace(MARK, (mark) => {
      const name = this.settings[mark.charCodeAt(0) - FIRST_MARK]?.name;
      if (name) this.used.add(name);
      return name ? `{${name}}` : mark;
    });
  }

  get entries(): Entry[] {
    const used = this.settings.filter(({ name }) => this.used.has(name));
    const value = Object.fromEntries(
      used.map(({ name, variable, file }) => [name, { variable, ...(file && { file }) }]),
    );
    return used.length > 0
      ? [{ path: ["settings"], value, comment: "read when a run starts, so that this file holds no secret" }]
      : [];
  }

  private freeName(variable: string): string {
    const stem = variable.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z])/, "env");
    const isTaken = (name: string): boolean =>
      RESERVED_NAMES.includes(name) || this.settings.some((one) => one.name === name);
    let name = stem;
    for (let copy = 2; isTaken(name); copy++) name = `${stem}-${copy}`;
    return name;
  }
}
