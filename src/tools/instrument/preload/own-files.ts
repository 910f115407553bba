// Which files are the program's own, and what reports call them.
import { isAbsolute, relative } from "node:path";
import picomatch from "picomatch";
import type { Choice } from "../orders.js";

const PACKAGES = "node_modules";

export class OwnFiles {
  private readonly included: (path: string) => boolean;
  private readonly includedPackage: (path: string) => boolean;
  private readonly excluded: (path: string) => boolean;

  constructor(private readonly choice: Pick<Choice, "include" | "exclude" | "root">) {
    const { include, exclude } = choice;
    this.included = include.length > 0 ? this.matcher(include) : () => true;
    this.includedPackage = this.matcher(include.filter((glob) => glob.includes(PACKAGES)));
    this.excluded = this.matcher(exclude);
  }

  /** Whether a file that loads can have sites at all, whatever its source map says. */
  admits(path: string): boolean {
    return !this.excluded(path) && (!this.isInPackage(path) || this.includedPackage(path));
  }

  /** Nothing if the source is left out. A glob may name it, or the loaded file that was made from it. */
  nameOf(source: string, loaded: string): string | undefined {
    const isAdmitted = this.isInPackage(loaded) ? !this.excluded(source) : this.admits(source);
    if (!isAdmitted || !(this.included(source) || this.included(loaded))) return undefined;
    const name = this.fromRoot(source);
    return name.startsWith("../") ? source : name;
  }

  private fromRoot(path: string): string {
    return isAbsolute(path) ? relative(this.choice.root, path) : path;
  }

  /** A program may itself have been installed as a package. */
  private isInPackage(path: string): boolean {
    return this.fromRoot(path).split("/").includes(PACKAGES);
  }

  /** A glob that names a folder takes all that is in it. */
  private matcher(globs: readonly string[]): (path: string) => boolean {
    const withFolders = globs.flatMap((glob) => [glob, `${glob.replace(/\/+$/, "")}/**`]);
    const matches = picomatch(withFolders, { dot: true });
    return (path) => matches(this.fromRoot(path)) || matches(path);
  }
}
