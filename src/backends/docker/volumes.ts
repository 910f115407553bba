// The `volumes` of a description.
import { realpath, stat } from "node:fs/promises";
import { posix } from "node:path";
import type Docker from "dockerode";
import type { Volume } from "../backend.js";
import { call } from "./engine/calls.js";
import { COPY_LIMIT_MS, entryOf, listFolder, packFolder } from "./images/folder-archive.js";

/** A volume has no name, so it lasts as long as the node's container, and goes with it. */
export function volumeMounts(
  volumes: readonly Volume[] | undefined,
  labels: Readonly<Record<string, string>>,
  seesSources: boolean,
): Docker.MountSettings[] {
  const VolumeOptions = { Labels: labels } as Docker.MountSettings["VolumeOptions"];
  return (volumes ?? []).flatMap(({ source, target: Target }): Docker.MountSettings[] => {
    if (source === undefined) return [{ Type: "volume", Source: "", Target, VolumeOptions }];
    return seesSources ? [{ Type: "bind", Source: source, Target, ReadOnly: true }] : [];
  });
}

/** For an engine that does not see the controller's files. */
export async function copySources(
  container: Docker.Container,
  volumes: readonly Volume[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  for (const { source, target } of volumes ?? []) {
    if (source === undefined) continue;
    const path = await realpath(source);
    const stats = await stat(path);
    const entries = [entryOf("", stats), ...(stats.isDirectory() ? await listFolder(path, signal) : [])];
    const archive = packFolder(path, entries, (name) => posix.join(".", target, name));
    await call(`copy ${source}`, container.putArchive(archive, { path: "/" }), COPY_LIMIT_MS, signal).finally(
      () => archive.destroy(),
    );
  }
}
