// The user's own command line for an engine. It knows their logins, their builder, and how to read `.dockerignore`.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify, stripVTControlCharacters } from "node:util";
import { CALL_LIMIT_MS } from "../engine/calls.js";
import { isPodman, type KnownEngine } from "../engine/traits.js";

const LINES_SHOWN = 20;

export interface Client {
  readonly program: string;
  /** They choose the engine. */
  readonly flags: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** What `build` needs to leave an image, with all its settings, on the engine. */
  readonly buildFlags: readonly string[];
  /** Whether it builds with BuildKit, or is Podman's own. */
  readonly isModern: boolean;
}

function buildHelp({ program, flags, env }: Client): Promise<string> {
  return promisify(execFile)(program, [...flags, "build", "--help"], {
    env: { ...process.env, ...env },
    timeout: CALL_LIMIT_MS,
  }).then(
    ({ stdout }) => stdout,
    () => "",
  );
}

/** The best one that is installed, if any is. */
export async function findClient(engine: KnownEngine): Promise<Client | undefined> {
  const { endpoint, flags } = engine.docker.address;
  const classic = {
    program: "docker",
    flags,
    env: { DOCKER_BUILDKIT: "0" },
    buildFlags: ["--force-rm"],
    isModern: false,
  };
  if (isPodman(engine.traits)) {
    const url = endpoint.way === "socket" && `unix://${endpoint.path}`;
    // Podman's own image format has no health check.
    const podman = {
      program: "podman",
      flags: [`--url=${url}`],
      env: {},
      buildFlags: ["--format=docker"],
      isModern: true,
    };
    if (url && (await buildHelp(podman))) return podman;
  } else if (!/^(?:0|f|false)$/i.test(process.env.DOCKER_BUILDKIT ?? "")) {
    // An attestation has the time in it, so that each build would leave another image.
    const buildKit = {
      ...classic,
      env: { DOCKER_BUILDKIT: "1", BUILDX_NO_DEFAULT_ATTESTATIONS: "1" },
      isModern: true,
    };
    const help = await buildHelp(buildKit);
    if (help)
      return {
        ...buildKit,
        buildFlags: ["--progress=plain", ...(help.includes("--load") ? ["--load"] : [])],
      };
  }
  return (await buildHelp(classic)) ? classic : undefined;
}

/** Rejects with its last lines, unless it succeeds. */
export async function runClient(
  { program, flags, env }: Client,
  args: readonly string[],
  { cwd, signal, onLine }: { cwd?: string; signal: AbortSignal; onLine(line: string): void },
): Promise<void> {
  const child = spawn(program, [...flags, ...args], {
    cwd,
    signal,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  // Its input ends when this process does, however that comes about.
  const watchdog = spawn("sh", ["-c", 'read -r line; kill "$0"', `${child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
  }).on("error", () => {});
  let last: string[] = [];
  for (const input of [child.stdout, child.stderr])
    createInterface({ input }).on("line", (text) => {
      const line = stripVTControlCharacters(text).trimEnd();
      if (!line) return;
      last = [...last, line].slice(-LINES_SHOWN);
      onLine(line);
    });
  const [status] = await once(child, "close").finally(() => watchdog.kill("SIGKILL"));
  if (status !== 0) throw new Error([`${program} ${args[0]} failed`, ...last].join("\n"));
}
