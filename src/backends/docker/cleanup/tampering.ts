// Whether something outside the run has stopped its containers. An exit status cannot tell.
import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import { HarnessError, messageOf } from "../../../base/errors.js";
import { call, callUnless, NOT_FOUND } from "../engine/calls.js";
import { type Engine, RUN_LABEL } from "../engine/engine.js";
import { traitsOf } from "../engine/traits.js";

/** Before any event. 0 would stand for now. */
const EVER_MS = 1000;

/** A container of the harness's own, which the run never signals. */
export interface Needed {
  readonly what: string;
  readonly docker: Engine;
  readonly container: Docker.Container;
}

/**
 * Those of the containers that the engine has sent a signal. It knows before they have died. All times are the
 * engine's own, as its clock may be far from ours and it would wait for an `until` that lies in its future.
 */
async function signalledSince(docker: Engine, ids: readonly string[], sinceMs: number): Promise<string[]> {
  const until = (Date.parse((await traitsOf(docker)).SystemTime) + 1) / 1000;
  const request = docker.getEvents({ since: sinceMs / 1000, until, filters: { event: ["kill"] } });
  const events = await call("list its events", request.then(text));
  return ids.filter((id) => events.includes(id));
}

/** An engine that shuts down still answers on some connections, and so may pass a ping and fail the next call. */
function ask<T>(docker: Engine, question: () => Promise<T>): Promise<T> {
  return question().catch((error: unknown) => {
    throw new HarnessError(`${docker.title} stopped answering\n${messageOf(error)}`);
  });
}

export function tamperedWith(what: string): HarnessError {
  return new HarnessError(
    `${what} was stopped or removed from outside the run, by hand or as the engine shut down`,
  );
}

/** For a container that has just ended, with no signal from the run. */
export function wasEndedFromOutside(docker: Engine, container: Docker.Container): Promise<boolean> {
  return ask(docker, async () => {
    const state = (await callUnless([NOT_FOUND], "inspect a node", container.inspect()))?.State;
    if (!state || state.Running) return true;
    return (await signalledSince(docker, [container.id], Date.parse(state.StartedAt))).length > 0;
  });
}

/** Rejects unless each of these containers of one engine runs, and has been left alone. */
export async function requireUntouched(docker: Engine, needed: readonly Needed[]): Promise<void> {
  const ids = needed.map(({ container }) => container.id);
  if (ids.length === 0) return;
  const lost = await ask(docker, async () => {
    const filters = { label: [RUN_LABEL], status: ["running"] };
    const running = await call("list containers", docker.listContainers({ filters }));
    const signalled = await signalledSince(docker, ids, EVER_MS);
    return needed.find(
      ({ container: { id } }) => signalled.includes(id) || !running.some(({ Id }) => Id === id),
    );
  });
  if (lost) throw tamperedWith(lost.what);
}
