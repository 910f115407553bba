// Whether something outside the run has stopped its containers. An exit status cannot tell.
import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import { HarnessError } from "../../errors.js";
import { call } from "./engine.js";

/** The ids of those containers that the engine has sent a signal since then. It knows before they have died. */
export async function signalledSince(
  docker: Docker,
  containers: readonly Docker.Container[],
  since: number,
): Promise<string[]> {
  const ids = containers.map(({ id }) => id);
  const filters = { container: ids, event: ["kill"] };
  const request = docker.getEvents({ since: since / 1000, until: (Date.now() + 1) / 1000, filters });
  const events = await call("list its events", request.then(text));
  return ids.filter((id) => events.includes(id));
}

export function meddledWith(what: string): HarnessError {
  return new HarnessError(
    `${what} was stopped or removed from outside the run, by hand or as the engine shut down`,
  );
}
