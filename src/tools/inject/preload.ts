// Loads one of our bundles into each Node.js process of a program, before any of the program's own code.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import type { Machine } from "../../backends/backend.js";
import { packageFile } from "../../base/package-files.js";
import { quote } from "../../base/shell-words.js";
import { putText } from "./put-text.js";
import { requireOption } from "./require-option.js";

export interface Preload {
  /** Within `dist/`. */
  readonly bundle: string;
  /** The environment variable in which it finds its orders, as JSON. */
  readonly variable: string;
}

function pathOf({ bundle }: Preload): string {
  return packageFile("dist", bundle);
}

/** For a program on this machine. `flags` are more options for Node.js. */
export function preloading(
  env: NodeJS.ProcessEnv,
  preload: Preload,
  orders: object,
  flags = "",
): NodeJS.ProcessEnv {
  const NODE_OPTIONS = `${requireOption(pathOf(preload))} ${env.NODE_OPTIONS ?? ""}${flags && ` ${flags}`}`;
  return { ...env, NODE_OPTIONS, [preload.variable]: JSON.stringify(orders) };
}

/** For the nodes of one cluster. */
export class NodePreload {
  private readonly installed = new WeakSet<Machine>();

  /** `setUp` does what else a machine needs, once. */
  constructor(
    private readonly preload: Preload,
    private readonly setUp: (machine: Machine) => Promise<unknown>,
  ) {}

  /** The shell line that goes before a node's command. */
  async prelude(machine: Machine, orders: object, flags = ""): Promise<string> {
    const { bundle, variable } = this.preload;
    const path = `${machine.spare}/${posix.basename(bundle)}`;
    if (!this.installed.has(machine)) {
      await this.setUp(machine);
      await putText(machine, "install the preload", path, readFileSync(pathOf(this.preload), "utf8"));
      this.installed.add(machine);
    }
    const options = `${quote(requireOption(path))}" \${NODE_OPTIONS:-}${flags && ` ${flags}`}"`;
    return `export ${variable}=${quote(JSON.stringify(orders))} NODE_OPTIONS=${options}\n`;
  }
}
