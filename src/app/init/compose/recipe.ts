// One service, in the terms of a description.

import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { Image } from "../../../backends/backend.js";
import type { ImageReader } from "../../../backends/backend-type.js";
import { commandLine, quote } from "../../../base/shell-words.js";
import { parseEnvFile } from "../../../system/files/env-file.js";
import { readText } from "../../../system/files/yaml-source.js";
import { containerWords, healthCommand, NO_COMMAND, unreadImage } from "../container-command.js";
import type { Value } from "../draft.js";
import { type Mounts, mountsOf } from "./mounts.js";
import type { Project } from "./project.js";
import { CARRIED_KEYS, type Service } from "./service-schema.js";

/** Of the keys that are carried over, the parts that are. */
const CARRIED_PARTS = {
  build: ["context", "dockerfile", "folder"],
  deploy: ["replicas"],
} as const;
const SHELL_NAME = /^[A-Za-z_]\w*$/;

/** Its texts are templates already. */
export interface Recipe extends Mounts {
  readonly name: string;
  readonly count: number;
  readonly image: Value;
  readonly start: string;
  readonly env: Readonly<Record<string, string>>;
  readonly check?: string;
  readonly port?: number;
  readonly netAdmin: boolean;
  readonly hostNames: readonly string[];
}

export function countOf({ deploy, scale }: Service): number {
  return deploy?.replicas ?? scale ?? 1;
}

function imageOf(name: string, { build, image }: Service, project: Project): Image {
  const context = build ? (build.context ?? build.folder) : "";
  if (!isAbsolute(context) || (build && "dockerfile_inline" in build))
    return image ?? project.refuse(name, "", "needs an image, or a build from a Dockerfile in a folder.");
  const dockerfile = resolve(context, build?.dockerfile ?? "Dockerfile");
  if (existsSync(dockerfile)) return { dockerfile, context };
  return image ?? project.refuse(name, "build", `has no Dockerfile: ${dockerfile} does not exist.`);
}

function environmentOf(name: string, service: Service, project: Project): [string, string][] {
  const [values, real] = [new Map<string, string | undefined>(), new Map<string, string>()];
  for (const { path, required, format } of service.env_file ?? []) {
    if (!existsSync(path) && required)
      project.refuse(name, "env_file", `names a file that does not exist: ${path}`);
    const variables = (key: string): string | undefined => project.variables(key) ?? real.get(key);
    const reading = { variables, onUnset: project.onUnset, isRaw: format === "raw" };
    for (const [key, value] of existsSync(path) ? parseEnvFile(path, readText(path), reading) : []) {
      real.set(key, value);
      values.set(key, project.references.to(key, value, path));
    }
  }
  for (const [key, value] of Object.entries(service.environment ?? {}))
    values.set(key, value ?? project.refer(key));
  return [...values].flatMap(([key, value]): [string, string][] =>
    value === undefined ? [] : [[key, value]],
  );
}

function leftBehind(service: Service): string[] {
  const keysOf = (map: object | null | undefined, carried: readonly string[], prefix = ""): string[] =>
    Object.entries(map ?? {}).flatMap(([key, value]) =>
      value === null || carried.includes(key) || key.startsWith("x-") ? [] : prefix + key,
    );
  return [
    ...keysOf(service, CARRIED_KEYS),
    ...(service.cap_add ?? []).flatMap((name) => (name === "NET_ADMIN" ? [] : `cap_add.${name}`)),
    ...keysOf(service.build, CARRIED_PARTS.build, "build."),
    ...keysOf(service.deploy, CARRIED_PARTS.deploy, "deploy."),
    ...keysOf(service.healthcheck, ["test", "disable", "start_period"], "healthcheck."),
    ...Object.entries(service.networks ?? {}).flatMap(([name, one]) =>
      keysOf(one, ["aliases"], `networks.${name}.`),
    ),
    ...(service.ports?.length ? ["the publishing of ports"] : []),
  ];
}

export async function recipeOf(
  name: string,
  project: Project,
  here: string,
  readImage: ImageReader,
): Promise<Recipe> {
  const service = project.services.get(name) as Service;
  const { healthcheck, working_dir: folder } = service;
  const [image, variables] = [imageOf(name, service, project), environmentOf(name, service, project)];
  const found = await readImage(image);
  const defaults = typeof found === "string" ? undefined : found;
  const words = containerWords(
    { entrypoint: service.entrypoint ?? undefined, command: service.command ?? undefined },
    defaults,
  );
  if (words.length === 0 && defaults) project.refuse(name, "", "has no command, and nor has its image.");
  // No shell can hold a name such as `node.name`, but a program can be handed one.
  const odd = variables.flatMap(([key, value]) => (SHELL_NAME.test(key) ? [] : `${key}=${value}`));
  const start =
    words.length > 0 ? commandLine(odd.length > 0 ? ["env", ...odd, ...words] : words) : NO_COMMAND;
  const check = healthcheck?.disable ? undefined : healthCommand(healthcheck?.test ?? defaults?.healthcheck);
  const enter = folder ? `mkdir -p ${quote(folder)} && cd ${quote(folder)} || exit; ` : "";
  const plain = (text: string): string => project.references.template(text);
  const mounts = mountsOf(service, project, here);
  const left = [
    ...leftBehind(service),
    ...(defaults?.stopSignal?.match(/^(?!SIGTERM$|15$)/) ? ["the image's stop signal"] : []),
  ];
  const linked = [...project.services.values()].flatMap(({ links }) =>
    (links ?? []).flatMap((link) => (link.startsWith(`${name}:`) ? link.slice(name.length + 1) : [])),
  );
  const aliases = Object.values(service.networks ?? {}).flatMap((network) => network.aliases ?? []);
  return {
    ...mounts,
    name,
    count: countOf(service),
    netAdmin: service.cap_add?.includes("NET_ADMIN") ?? false,
    image:
      typeof image === "string"
        ? image
        : { dockerfile: relative(here, image.dockerfile), context: relative(here, image.context) || "." },
    start: plain(enter + start),
    env: Object.fromEntries(
      variables.flatMap(([key, value]) => (SHELL_NAME.test(key) ? [[key, plain(value)]] : [])),
    ),
    check: check && plain(enter + check),
    port: [...(service.ports ?? []), ...(service.expose ?? []), ...(defaults?.tcpPorts ?? [])].find(Boolean),
    hostNames: [
      ...new Set([name, service.hostname ?? name, service.container_name ?? name, ...aliases, ...linked]),
    ],
    notes: [
      ...(left.length > 0 ? [`not carried over: ${left.join(", ")}`] : []),
      ...(typeof found === "string" ? [unreadImage(found)] : []),
      ...mounts.notes,
    ],
  };
}
