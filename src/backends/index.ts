import type { Backend, ProgressListener } from "./backend.js";
import type { BackendType, Deployment, ImageReader } from "./backend-type.js";
import { dockerNodeKeys, dockerType } from "./docker/type.js";
import { localType } from "./local/type.js";
import { sshKeys, sshNodeKeys, sshType } from "./ssh/type.js";

const TYPES = { local: localType, docker: dockerType, ssh: sshType };

export type BackendName = keyof typeof TYPES;
export const BACKENDS = Object.keys(TYPES) as BackendName[];

/** The keys that backends add to a description, and to a role. */
export const backendKeys = { ...sshKeys };
export const backendNodeKeys = { ...dockerNodeKeys, ...sshNodeKeys };

export function backendType(name: BackendName): BackendType {
  return TYPES[name];
}

export function backendsWhere(test: (type: BackendType) => unknown): BackendName[] {
  return BACKENDS.filter((name) => test(backendType(name)));
}

/** Where nodes run if nobody says. */
export function impliedBackend({ hasHosts = false, hasImage = false }): BackendName {
  return hasHosts ? "ssh" : hasImage ? "docker" : "local";
}

export function createBackend(name: BackendName, system?: Deployment): Promise<Backend> {
  return backendType(name).create(system);
}

/** Reads what images do by default, from the backend that runs them. */
export async function imageReader(listener: ProgressListener): Promise<ImageReader> {
  return (await import("./docker/images/defaults.js")).defaultsReader(listener);
}
