// One service, in the terms of a description.

import type { ImageReader } from "../../../backends/backend-type.js";
import { UsageError } from "../../../base/errors.js";
import { commandLine, quote } from "../../../base/shell-words.js";
import { containerWords, healthCommand, NO_COMMAND, unreadImage } from "../container-command.js";
import type { Value } from "../draft.js";
import { imageOf, writtenImage } from "./image.js";
import { type Mounts, mountsOf } from "./mounts.js";
import type { Project } from "./project.js";
import type { Service } from "./service-schema.js";
import { buildSchema, countOf, serviceSchema } from "./service-schema.js";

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
  readonly user?: string;
  readonly hostNames: readonly string[];
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
}

function leftBehind(service: Service): string[] {
  const keysOf = (map: object | null | undefined, carried: readonly string[], prefix = ""): string[] =>
    Object.entries(map ?? {}).flatMap(([key, value]) =>
      isEmpty(value) || carried.includes(key) || key.startsWith("x-") ? [] : prefix + key,
    );
  return [
    ...keysOf(service, Object.keys(serviceSchema.shape)),
    ...(service.cap_add ?? []).flatMap((name) => (name === "NET_ADMIN" ? [] : `cap_add.${name}`)),
    ...(service.user && isAdmin(service) ? ["user"] : []),
    ...keysOf(service.build, Object.keys(buildSchema.shape), "build."),
    ...keysOf(service.deploy, ["replicas"], "deploy."),
    ...keysOf(service.healthcheck, ["test", "disable", "start_period"], "healthcheck."),
    ...Object.entries(service.networks ?? {}).flatMap(([name, one]) =>
      keysOf(one, ["aliases"], `networks.${name}.`),
    ),
    ...(service.ports?.length ? ["the publishing of ports"] : []),
  ];
}

function tcpPortOf({ ports = [], expose = [] }: Service): number | undefined {
  const all = [...ports.map(({ target, protocol = "tcp" }) => `${target}/${protocol}`), ...expose];
  return all.map((port) => Number(/^(\d+)(?:-\d+)?(?:\/tcp)?$/.exec(port)?.[1])).find(Boolean);
}

export async function recipeOf(
  name: string,
  project: Project,
  here: string,
  readImage: ImageReader,
): Promise<Recipe> {
  const service = project.marked.get(name) as Service;
  const { healthcheck, working_dir: folder } = service;
  const variables = Object.entries(service.environment ?? {});
  const found = await readImage(imageOf(name, project, false));
  const defaults = typeof found === "string" ? undefined : found;
  const words = containerWords(
    { entrypoint: service.entrypoint ?? undefined, command: service.command ?? undefined },
    defaults,
  );
  if (words.length === 0 && defaults)
    throw new UsageError(`the service ${name} has no command, and nor has its image.`);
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
  const aliases = Object.values(service.networks ?? {}).flatMap((network) => network?.aliases ?? []);
  return {
    ...mounts,
    name,
    count: countOf(service),
    user: isAdmin(service) ? undefined : service.user || undefined,
    netAdmin: isAdmin(service),
    image: writtenImage(imageOf(name, project, true), here, project.references),
    start: plain(enter + start),
    env: Object.fromEntries(
      variables.flatMap(([key, value]) => (SHELL_NAME.test(key) ? [[key, plain(value)]] : [])),
    ),
    check: check && plain(enter + check),
    port: tcpPortOf(service) ?? defaults?.tcpPorts[0],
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

function isAdmin({ cap_add }: Service): boolean {
  return cap_add?.includes("NET_ADMIN") ?? false;
}
