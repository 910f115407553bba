// Which engines are meant, by the rules of Docker's own command line.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../../base/errors.js";
import { configFolder, currentContext, readContext } from "./contexts.js";
import { type Endpoint, parseEndpoint, type Tls } from "./endpoint.js";

export const ENGINES_VARIABLE = "FUZZY_MONKEY_ENGINES";

type Env = NodeJS.ProcessEnv;

/** Plain data with no secret in it, so that it can be handed to the supervisor. */
export interface EngineAddress {
  /** The context or the URL, as the user wrote it. */
  readonly name: string;
  readonly endpoint: Endpoint;
  /** What makes `docker` talk to this engine. */
  readonly flags: readonly string[];
  readonly isOneOfSeveral?: boolean;
}

function tlsOf(env: Env): Tls | undefined {
  if (!env.DOCKER_TLS_VERIFY && !env.DOCKER_TLS) return undefined;
  return { folder: env.DOCKER_CERT_PATH || configFolder(env), verifies: Boolean(env.DOCKER_TLS_VERIFY) };
}

function ofUrl(url: string, place: string, env: Env): EngineAddress {
  return { name: url, endpoint: parseEndpoint(url, place, tlsOf(env)), flags: ["--host", url] };
}

function defaultSocket(): string {
  if (process.platform === "win32") return "npipe:////./pipe/docker_engine";
  const desktop = join(homedir(), ".docker/run/docker.sock");
  return `unix://${existsSync(desktop) ? desktop : "/var/run/docker.sock"}`;
}

function ofContext(name: string, place: string, env: Env): EngineAddress {
  if (name === "default") return ofUrl(env.DOCKER_HOST || defaultSocket(), "DOCKER_HOST", env);
  const { host, tls } = readContext(name, place, env);
  const endpoint = parseEndpoint(host, `the Docker context ${name}`, tls);
  return { name: `${name} (${host})`, endpoint, flags: ["--context", name] };
}

/** The engines that a run is spread over. There is at least one. */
export function engineAddresses(env: Env = process.env): [EngineAddress, ...EngineAddress[]] {
  const [first, ...rest] = (env[ENGINES_VARIABLE]?.match(/[^\s,]+/g) ?? []).map((entry, _, all) => ({
    // The name of a context cannot hold a colon.
    ...(entry.includes(":") ? ofUrl : ofContext)(entry, ENGINES_VARIABLE, env),
    isOneOfSeveral: all.length > 1,
  }));
  if (first) return [first, ...rest];
  if (env[ENGINES_VARIABLE]?.trim())
    throw new UsageError(`${ENGINES_VARIABLE} names no engine. List contexts or URLs, joined by commas.`);
  if (env.DOCKER_HOST) return [ofContext("default", "DOCKER_HOST", env)];
  if (env.DOCKER_CONTEXT) return [ofContext(env.DOCKER_CONTEXT, "DOCKER_CONTEXT", env)];
  const { name, file } = currentContext(env);
  return [ofContext(name, file, env)];
}
