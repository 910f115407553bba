import { call, connectEngine } from "../cluster/docker/engine.js";
import { messageOf } from "../errors.js";
import type { Check } from "./check.js";

const subject = "Docker";

export async function examineEngine(): Promise<Check> {
  try {
    const { Version, Os, Arch } = await call("give its version", (await connectEngine()).version());
    return { state: "ok", subject, found: `engine ${Version} on ${Os}/${Arch}` };
  } catch (error) {
    const found = messageOf(error).split("\n", 1)[0] ?? "";
    const remedy = /EACCES|permission denied/i.test(found)
      ? "sudo usermod -aG docker $USER, then log in again"
      : "install and start an engine (apt install docker.io), or name one with DOCKER_HOST or docker context use";
    return {
      state: "missing",
      subject,
      found,
      lost: "the docker backend, and every system that names an image",
      remedy,
    };
  }
}
