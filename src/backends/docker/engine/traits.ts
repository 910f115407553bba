import { z } from "zod";
import { HarnessError } from "../../../base/errors.js";
import { call } from "./calls.js";
import type { Engine } from "./engine.js";

// Other makes of engine leave out what they lack.
const traitsSchema = z.object({
  OSType: z.string().catch("linux"),
  Architecture: z.string().catch(""),
  ServerVersion: z.string().catch(""),
  SystemTime: z.string().catch(""),
  DockerRootDir: z.string().catch(""),
  /** Only Podman has it. */
  BuildahVersion: z.string().catch(""),
  CgroupDriver: z.string().catch(""),
  CpuCfsQuota: z.boolean().catch(false),
  MemoryLimit: z.boolean().catch(false),
  MemTotal: z.number().catch(0),
  Plugins: z.object({ Log: z.array(z.string()) }).catch({ Log: [] }),
  Swarm: z
    .object({ NodeID: z.string(), ControlAvailable: z.boolean() })
    .catch({ NodeID: "", ControlAvailable: false }),
});

/** What an engine says of itself. */
export type Traits = z.infer<typeof traitsSchema>;

export function isPodman({ BuildahVersion }: Traits): boolean {
  return BuildahVersion !== "";
}

/** As images name it, where the kernel has another name. */
export function architectureName(name: string): string {
  return { x86_64: "amd64", aarch64: "arm64", armv7l: "arm" }[name] ?? name;
}

export function isDockerFrom(major: number, traits: Traits): boolean {
  return !isPodman(traits) && Number.parseInt(traits.ServerVersion, 10) >= major;
}

export async function traitsOf(docker: Engine): Promise<Traits> {
  const traits = traitsSchema.safeParse(await call("describe itself", docker.info())).data;
  if (traits?.OSType !== "linux")
    throw new HarnessError(
      `${docker.address.name} is not an engine for Linux containers. In Docker Desktop, switch to Linux containers.`,
    );
  return traits;
}

export interface KnownEngine {
  readonly docker: Engine;
  readonly traits: Traits;
}
