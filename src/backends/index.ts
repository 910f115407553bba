import type { Backend, BackendName } from "./backend.js";
import type { SshSite } from "./ssh/site.js";

/** A backend that has created nothing yet. Each is loaded on demand, as Docker's client is slow to load. */
export async function createBackend(name: BackendName, site?: SshSite): Promise<Backend> {
  if (name === "docker") return new (await import("./docker/backend.js")).DockerBackend();
  if (name === "ssh") return (await import("./ssh/backend.js")).SshBackend.probe(site);
  return (await import("./local/backend.js")).LocalBackend.probe();
}
