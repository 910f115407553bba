import { HarnessError, messageOf } from "../../../base/errors.js";
import type { ProgressListener } from "../../backend.js";
import type { Engine } from "../engine/engine.js";
import { type Client, runClient } from "./client.js";
import { followProgress, transfer } from "./progress.js";

const REFUSED =
  /unauthorized|denied|authentication required|authorization failed|no basic auth|credentials|\b40[13]\b/i;

/** Counts the layers that Docker names. Podman tells only of their beginnings. */
function layerCounter(name: string, { onProgress }: ProgressListener): (line: string) => void {
  const [layers, done] = [new Set<string>(), new Set<string>()];
  return (line) => {
    if (line.startsWith("Copying blob ")) onProgress(`pulling ${name}: layer ${layers.add(line).size}`);
    const [, layer, state] =
      /^([\da-f]{12}): (Pulling fs layer|Already exists|Pull complete)/.exec(line) ?? [];
    if (!layer) return;
    layers.add(layer);
    if (state !== "Pulling fs layer") done.add(layer);
    if (state === "Pull complete") onProgress(`pulling ${name}: ${done.size} of ${layers.size} layers`);
  };
}

function cureFor(why: string, client: Client | undefined): string {
  if (/no matching manifest|no match for platform|no image found in/i.test(why))
    return "It is not made for this platform. Choose one that it has, with image: { name: NAME, platform: linux/amd64 }.";
  if (!REFUSED.test(why)) return "Check its name, or build it.";
  return client
    ? `Check its name, and log in to its registry with ${client.program} login.`
    : "Check its name. If it is private, install the docker command, which has your logins.";
}

/** Has the user's client pull it. Without one, the engine pulls it with no login. */
export async function pullImage(
  name: string,
  platform: string | undefined,
  docker: Engine,
  client: Client | undefined,
  host: ProgressListener,
): Promise<void> {
  const [what, words] = [
    `pull ${name}`,
    ["pull", ...(platform ? [`--platform=${platform}`] : []), "--", name],
  ];
  try {
    await (client
      ? transfer(what, host.signal, (signal) =>
          runClient(client, words, { signal, onLine: layerCounter(name, host) }),
        )
      : followProgress(what, docker.pull(name, { platform }), host.signal));
  } catch (error) {
    const why = messageOf(error);
    throw new HarnessError(`the image ${name} is not on the engine. ${cureFor(why, client)}\n${why}`);
  }
}
