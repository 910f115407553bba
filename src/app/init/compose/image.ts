// A service's `image` or `build`, as the engine needs it and as a description writes it.

import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { Image } from "../../../backends/backend.js";
import { isBuild } from "../../../backends/backend.js";
import { UsageError } from "../../../base/errors.js";
import type { Value } from "../draft.js";
import type { Project } from "./project.js";
import type { References } from "./references.js";
import type { Service } from "./service-schema.js";

/** The flags of `docker build` for the keys that a description has no key of its own for. */
function buildFlags(
  {
    secrets = [],
    ssh = [],
    additional_contexts = {},
    extra_hosts = [],
    network,
    context = "",
  }: NonNullable<Service["build"]>,
  project: Project,
): string[] {
  const near = (path: string): string => (isAbsolute(path) ? `./${relative(context, path)}` : path);
  return [
    ...secrets.flatMap(({ source, target = source }) => {
      const file = project.secrets[source]?.file;
      return file ? `--secret=id=${target},src=${near(file)}` : [];
    }),
    ...ssh.map((key) => `--ssh=${key.replace(/: ?/, "=")}`),
    ...Object.entries(additional_contexts).map(([name, path]) => `--build-context=${name}=${near(path)}`),
    ...extra_hosts.map((host) => `--add-host=${host.replace("=", ":")}`),
    ...(network ? [`--network=${network}`] : []),
  ];
}

/** The secrets that come from variables. With `isMarked`, marks stand for their values. */
function secretsOf(
  { secrets = [] }: NonNullable<Service["build"]>,
  project: Project,
  isMarked: boolean,
): [string, string][] {
  return secrets.flatMap(({ source, target = source }): [string, string][] => {
    const name = project.secrets[source]?.environment;
    const variable = name ? (project.sources.named(name)[0] ?? { name, value: "" }) : undefined;
    return variable ? [[target, isMarked ? project.references.markOf(variable) : variable.value]] : [];
  });
}

/** Services often name the image that one of them builds. */
function builderOf(name: string, services: Project["services"], project: string): Service {
  const own = services.get(name) as Service;
  const plainName = (image = ""): string => image.replace(/:latest$/, "");
  const builds = ([other, { build, image = `${project}-${other}` }]: [string, Service]): boolean =>
    build !== undefined && plainName(image) === plainName(own.image);
  return own.build ? own : ([...services].find(builds)?.[1] ?? own);
}

export function imageOf(name: string, project: Project, isMarked: boolean): Image {
  const { build, image, platform } = builderOf(
    name,
    isMarked ? project.marked : project.services,
    project.name,
  );
  const { context = "", dockerfile = "", target, platforms = [] } = build ?? {};
  const path = resolve(context, dockerfile);
  if (!build || !isAbsolute(context) || !dockerfile || !existsSync(path)) {
    if (image) return platform ? { name: image, platform } : image;
    const why =
      dockerfile && isAbsolute(context)
        ? `${path} does not exist`
        : "its Dockerfile is not a file on this machine";
    throw new UsageError(
      `the service ${name} cannot be built, as ${why}. Build it with Compose, and give it an image.`,
    );
  }
  const { args = {} } = build;
  const secrets = secretsOf(build, project, isMarked);
  const [flags, only] = [
    buildFlags(build, project),
    platform ?? (platforms.length === 1 ? platforms[0] : undefined),
  ];
  return {
    ...{ dockerfile: path, context },
    ...(target && { target }),
    ...(Object.keys(args).length > 0 && { args }),
    ...(secrets.length > 0 && { secrets: Object.fromEntries(secrets) }),
    ...(only && { platform: only }),
    ...(flags.length > 0 && { flags }),
  };
}

export function writtenImage(image: Image, here: string, references: References): Value {
  if (!isBuild(image)) return image;
  const templates = (values: Readonly<Record<string, string>>): Value =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, references.template(value)]));
  return {
    ...{
      ...image,
      dockerfile: relative(here, image.dockerfile),
      context: relative(here, image.context) || ".",
    },
    ...(image.args && { args: templates(image.args) }),
    ...(image.secrets && { secrets: templates(image.secrets) }),
  };
}
