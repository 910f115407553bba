// The contexts that `docker context create` has stored. They are only read.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { codeOf, messageOf, UsageError } from "../../../base/errors.js";
import type { Tls } from "./endpoint.js";

const configSchema = z.object({ currentContext: z.string().optional() });
const contextSchema = z.object({
  Endpoints: z.object({ docker: z.object({ Host: z.string(), SkipTLSVerify: z.boolean().optional() }) }),
});

export function configFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(homedir(), ".docker");
}

/** Nothing, if there is no such file. */
function readJson<T>(file: string, schema: z.ZodType<T>): T | undefined {
  let parsed: z.ZodSafeParseResult<T>;
  try {
    parsed = schema.safeParse(JSON.parse(readFileSync(file, "utf8").trim() || "{}"));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    // The parser's own words would quote the file, which may hold a registry's password.
    throw new UsageError(`${file}: ${error instanceof SyntaxError ? "it is not JSON" : messageOf(error)}`);
  }
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new UsageError(`${file}: ${problems.join("; ")}`);
}

/** The one that `docker context use` has chosen, and the file that says so. */
export function currentContext(env: NodeJS.ProcessEnv): { name: string; file: string } {
  const file = join(configFolder(env), "config.json");
  return { name: readJson(file, configSchema)?.currentContext || "default", file };
}

/** `place` is where its name was written. */
export function readContext(
  name: string,
  place: string,
  env: NodeJS.ProcessEnv,
): { host: string; tls?: Tls } {
  const [store, id] = [join(configFolder(env), "contexts"), createHash("sha256").update(name).digest("hex")];
  const context = readJson(join(store, "meta", id, "meta.json"), contextSchema);
  if (!context)
    throw new UsageError(
      `${place}: there is no Docker context ${JSON.stringify(name)} in ${store}. \`docker context ls\` lists them.`,
    );
  const { Host: host, SkipTLSVerify = false } = context.Endpoints.docker;
  const folder = join(store, "tls", id, "docker");
  const usesTls = SkipTLSVerify || (existsSync(folder) && readdirSync(folder).length > 0);
  return { host, tls: usesTls ? { folder, verifies: !SkipTLSVerify } : undefined };
}
