import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../../base/errors.js";
import { suggest } from "../../../base/spelling.js";
import { readModule } from "../../../system/files/module-source.js";
import type { Strategy } from "./decision.js";
import { STRATEGIES } from "./strategies.js";

/** A shipped strategy's name, or the absolute path of a user's file. */
export function locateStrategy(given: string, here = "."): string {
  if (STRATEGIES.has(given)) return given;
  const path = resolve(here, given);
  if (existsSync(path)) return path;
  throw new UsageError(
    `"${given}" is neither a strategy nor a file. ${suggest(given, [...STRATEGIES.keys()])}`,
  );
}

export async function loadStrategy(located: string): Promise<Strategy> {
  const strategy = STRATEGIES.get(located) ?? (await readModule(located)).data;
  if (typeof strategy !== "function")
    throw new UsageError(`${located}: its default export must be a function.`);
  return strategy as Strategy;
}
