import type { Backend, BackendName } from "./backend.js";

/** A backend that has created nothing yet. Each is loaded on demand, as Docker's client is slow to load. */
export async function createBackend(name: BackendName): Promise<Backend> {
  if (name === "docker") return new (await import("./docker/backend.js")).DockerBackend();
  return (await import("./local/backend.js")).LocalBackend.probe();
}
