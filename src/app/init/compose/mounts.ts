import { readdirSync, statSync } from "node:fs";
import { isAbsolute, posix, relative } from "node:path";
import { backendNodeKeys } from "../../../backends/index.js";
import { plain } from "../draft.js";
import type { Project } from "./project.js";
import type { Service } from "./service-schema.js";

export interface Mounts {
  readonly volumes: string[];
  readonly notes: string[];
}

type Mount = NonNullable<Service["volumes"]>[number];

function grants(service: Service, project: Project, notes: string[]): Mount[] {
  return (["configs", "secrets"] as const).flatMap((kind) =>
    (service[kind] ?? []).flatMap(({ source: name, target }) => {
      const source = project[kind][name]?.file;
      if (!source) notes.push(`not carried over: ${kind}.${name}, which is not a file`);
      const path = posix.resolve(kind === "secrets" ? "/run/secrets" : "/", target ?? name);
      return source ? { type: "bind", source, target: path, read_only: true } : [];
    }),
  );
}

/** A node never writes to the user's files: what it may write to is a volume of its own. */
export function mountsOf(service: Service, project: Project, here: string): Mounts {
  const { volumes, notes }: Mounts = { volumes: [], notes: [] };
  const all = [...(service.volumes ?? []), ...grants(service, project, notes)];
  for (const { type, source, target, read_only: isReadOnly } of new Map(
    all.map((one) => [one.target, one]),
  ).values()) {
    const stats = type === "bind" && source ? statSync(source, { throwIfNoEntry: false }) : undefined;
    const isPossible =
      backendNodeKeys.volumes.safeParse(target).success && ["bind", "volume", "tmpfs"].includes(type);
    if (!isPossible || (stats && !stats.isFile() && !stats.isDirectory())) {
      notes.push(`not carried over: the ${type} at ${target}`);
      continue;
    }
    if (type === "tmpfs") notes.push(`the tmpfs at ${target} is a volume, which outlasts a restart`);
    if (!source || !stats || (stats.isDirectory() && !isReadOnly && readdirSync(source).length === 0)) {
      volumes.push(plain(target) + (stats ? ":rw" : ""));
      if (type === "bind" && !stats) notes.push(`${source} does not exist, so ${target} starts empty`);
      continue;
    }
    const path = relative(here, source);
    const isOutside = /^\.\.\/\.\.(?:\/|$)/.test(path) || isAbsolute(path);
    const written = plain(isOutside ? source : path || ".");
    if (isReadOnly || isOutside) {
      volumes.push(`${written}:${plain(target)}`);
      if (!isReadOnly) notes.push(`${target} is read-only`);
      continue;
    }
    volumes.push(`${written}:${plain(target)}:rw`);
    notes.push(`${target} is a copy of ${written}, made for each node`);
  }
  return { volumes, notes };
}
