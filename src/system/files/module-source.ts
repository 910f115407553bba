import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Jiti } from "jiti";
import { messageOf, UsageError } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import type { Path, Source } from "../../base/schema/source.js";

let loader: Promise<Jiti> | undefined;

/** A user's files get this very package as "fuzzy-monkey", so they need no installation beside them. */
async function createLoader(): Promise<Jiti> {
  const { createJiti } = await import("jiti");
  const entry: unknown = await import(pathToFileURL(packageFile("dist/src/index.js")).href);
  return createJiti(import.meta.url, { fsCache: false, virtualModules: { "fuzzy-monkey": entry } });
}

/** The first of these frames of a stack that is not ours or Node's. */
export function usersPlace(places: readonly string[]): string | undefined {
  const isOurs = (place: string): boolean =>
    place.includes("/node_modules/") || place.startsWith(packageFile("dist", "src"));
  return places.find((place) => place.startsWith("/") && !isOurs(place));
}

/** Where in a user's code an error arose. */
export function placeOfError(error: unknown): string | undefined {
  const text = error instanceof Error ? (error.stack ?? "") : "";
  const frames = text.matchAll(/(?:\(|at |\n )(?:async )?(?:file:\/\/)?(\/[^()\n]*?:\d+):\d+/g);
  return usersPlace([...frames].map(([, place = ""]) => place));
}

/** A best guess at a key's line: each key of the path is sought after the one before. */
function lineOfKeys(text: string, path: Path): number | undefined {
  let at = -1;
  for (const key of path.filter((step) => typeof step === "string" && /^\w+$/.test(step))) {
    const regex = new RegExp(`\\b${String(key)}["']?\\s*[:(]`, "g");
    regex.lastIndex = Math.max(0, at);
    at = regex.exec(text)?.index ?? at;
  }
  return at < 0 ? undefined : text.slice(0, at).split("\n").length;
}

/** The default export of a TypeScript or JavaScript file, with no build step. */
export async function readModule(file: string): Promise<Source> {
  const path = resolve(file);
  let exported: { default?: unknown };
  try {
    if (path.startsWith(packageFile("dist", "/"))) exported = await import(pathToFileURL(path).href);
    else {
      loader ??= createLoader();
      exported = await (await loader).import(path);
    }
  } catch (error) {
    const place = placeOfError(error)?.replace(path, file) ?? file;
    throw new UsageError(`${place}: ${messageOf(error).split("\n", 1)[0]?.trim()}`);
  }
  // Without a default export, the loader offers the module itself in its place.
  if (!Object.hasOwn(exported, "default") && Reflect.get(exported, "__esModule")) {
    throw new UsageError(`${file}: it has no default export. Write: export default define...({ ... })`);
  }
  const lineOf = (keys: Path): number | undefined => lineOfKeys(readFileSync(path, "utf8"), keys);
  return { file, data: exported.default ?? exported, lineOf };
}
