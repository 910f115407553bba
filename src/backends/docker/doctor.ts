import { messageOf } from "../../base/errors.js";
import type { Check } from "../check.js";
import { call } from "./engine/calls.js";
import { connectEngine } from "./engine/engine.js";
import { traitsOf } from "./engine/traits.js";
import { findClient } from "./images/client.js";
import { type EngineAddress, engineAddresses } from "./reach/address.js";

const subject = "Docker";

async function describe(address: EngineAddress): Promise<string> {
  const engine = await connectEngine(address);
  const [{ Version, Os, Arch }, traits] = await Promise.all([
    call("give its version", engine.version()),
    traitsOf(engine),
  ]).finally(() => engine.hangUp());
  const client = await findClient({ docker: engine, traits });
  const builder = client?.isModern
    ? `builds with ${client.program}`
    : client
      ? "builds only plain Dockerfiles until buildx is installed"
      : "builds only plain Dockerfiles, and pulls with no login, until the docker command is installed";
  return `engine ${Version} on ${Os}/${Arch}${address.isOneOfSeveral ? ` at ${address.name}` : ""}, ${builder}`;
}

export async function examineEngine(): Promise<Check> {
  try {
    return { state: "ok", subject, found: (await Promise.all(engineAddresses().map(describe))).join("; ") };
  } catch (error) {
    const found = messageOf(error).split("\n", 1)[0] ?? "";
    const remedy = /EACCES|permission denied/i.test(found)
      ? "sudo usermod -aG docker $USER, then log in again"
      : "install and start an engine (apt install docker.io), or name one with DOCKER_HOST or docker context use";
    return {
      state: "missing",
      subject,
      found,
      isRequired: true,
      lost: "the docker backend, and every system that names an image",
      remedy,
    };
  }
}
