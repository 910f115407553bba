import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { HarnessError } from "../../../base/errors.js";
import type { Build, ProgressListener } from "../../backend.js";
import { isPodman, type KnownEngine } from "../engine/traits.js";
import { type Client, runClient } from "./client.js";
import { modernFeatureIn } from "./legacy-builder.js";
import { followProgress, transfer } from "./progress.js";

/** As BuildKit, the legacy builder and Buildah each announce one. */
const STEP = /^#\d+ (\[.*\d+\/\d+\] .*)|^((?:\[\d+\/\d+\] )?step \d+\/\d+ ?: .*)/i;
/** A build from the cache is over by then, and need not list its steps. */
const QUIET_MS = 2000;

/** Why, without BuildKit or Podman's client, the image would not be the one that its author meant. */
async function whyUnbuildable(
  { dockerfile, context, secrets, flags = [] }: Build,
  { traits }: KnownEngine,
  hasClient: boolean,
): Promise<string | undefined> {
  const ignoreFiles = [`${dockerfile}.dockerignore`, ...(hasClient ? [] : [join(context, ".dockerignore")])];
  const ignored = ignoreFiles.find((file) => existsSync(file));
  if (ignored) return `${ignored} would not be applied`;
  if (secrets) return `the build of ${dockerfile} has secrets`;
  if (!hasClient && flags.length > 0) return `the build of ${dockerfile} has flags`;
  if (!hasClient && relative(context, dockerfile).startsWith("../"))
    return `${dockerfile} is outside its context`;
  const found = isPodman(traits) ? undefined : modernFeatureIn(await readFile(dockerfile, "utf8"));
  return found && `${dockerfile}:${found.line} uses ${found.feature}`;
}

/** A secret goes by a variable, as the arguments of a program are open to all. */
function secretVariable(at: number): string {
  return `FUZZY_MONKEY_BUILD_SECRET_${at}`;
}

function buildArguments(
  tag: string,
  { dockerfile, target, platform, args = {}, secrets = {}, flags = [] }: Build,
): string[] {
  return [
    ...[`--tag=${tag}`, `--file=${dockerfile}`],
    ...(target ? [`--target=${target}`] : []),
    ...(platform ? [`--platform=${platform}`] : []),
    ...Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`),
    ...Object.keys(secrets).map((id, at) => `--secret=id=${id},env=${secretVariable(at)}`),
    ...flags,
  ];
}

/** Has the user's client build it. Without one, the engine gets the whole context, if that gives the same image. */
export async function buildImage(
  tag: string,
  build: Build,
  engine: KnownEngine,
  client: Client | undefined,
  host: ProgressListener,
): Promise<void> {
  const { context, dockerfile, target, platform, args } = build;
  const why = client?.isModern ? undefined : await whyUnbuildable(build, engine, client !== undefined);
  if (why) {
    const cure = isPodman(engine.traits)
      ? "Install the podman command"
      : "Install the docker command with its buildx plugin, and do not set DOCKER_BUILDKIT=0";
    throw new HarnessError(
      `${why}, and this machine has no builder that can do that.\n${cure}. Or build the image elsewhere, and name it under image.`,
    );
  }
  if (!client) {
    const options = {
      t: tag,
      dockerfile: relative(context, dockerfile),
      target,
      platform,
      buildargs: args,
      forcerm: true,
    };
    await followProgress(
      `build ${tag}`,
      engine.docker.buildImage({ context, src: readdirSync(context) }, options),
      host.signal,
    );
    return;
  }
  const startedAt = performance.now();
  const onLine = (line: string): void => {
    const [, ofBuildKit, step = ofBuildKit] = STEP.exec(line) ?? [];
    if (step && performance.now() - startedAt > QUIET_MS) host.onProgress(`building: ${step}`);
  };
  const env = {
    ...client.env,
    ...Object.fromEntries(Object.values(build.secrets ?? {}).map((value, at) => [secretVariable(at), value])),
  };
  const words = ["build", ...client.buildFlags, ...buildArguments(tag, build), "."];
  await transfer(`build ${dockerfile}`, host.signal, (signal) =>
    runClient({ ...client, env }, words, { cwd: context, signal, onLine }),
  );
}
