import { promisify } from "node:util";
import { messageOf } from "../../../base/errors.js";
import type { ProgressListener } from "../../backend.js";
import type { ImageReader } from "../../backend-type.js";
import { call } from "../engine/calls.js";
import type { Engine } from "../engine/engine.js";
import { connectEngine } from "../engine/engine.js";
import { isPodman, traitsOf } from "../engine/traits.js";
import { Images } from "./images.js";

interface MoreConfig {
  readonly Healthcheck?: { readonly Test?: string[] };
  readonly StopSignal?: string;
}

/** Podman gives an image's health check only in its own API. */
function podmanConfig(docker: Engine, tag: string): Promise<MoreConfig> {
  const request = {
    path: `/v4.0.0/libpod/images/${tag}/json`,
    method: "GET",
    statusCodes: { 200: true },
  } as const;
  return call(
    `inspect the image ${tag}`,
    promisify(docker.modem.dial.bind(docker.modem))(request) as Promise<MoreConfig>,
  );
}

/** Reads images from the engine, which first pulls or builds them as a run would. */
export function defaultsReader({ signal, onProgress }: ProgressListener): ImageReader {
  const connect = async () => {
    const docker = await connectEngine();
    const traits = await traitsOf(docker);
    return { docker, traits, images: new Images([{ docker, traits }], { signal, onProgress }) };
  };
  let engine: ReturnType<typeof connect> | undefined;
  return async (image) => {
    try {
      engine ??= connect();
      const { docker, traits, images } = await engine;
      const tag = await images.provide(image, docker);
      const { Config: config } = await call(`inspect the image ${tag}`, docker.getImage(tag).inspect());
      const more = config as MoreConfig;
      return {
        entrypoint: [config.Entrypoint ?? []].flat(),
        command: config.Cmd ?? [],
        healthcheck: (isPodman(traits) ? await podmanConfig(docker, tag) : more).Healthcheck?.Test,
        tcpPorts: Object.keys(config.ExposedPorts ?? {}).flatMap((port) =>
          port.endsWith("/tcp") ? Number.parseInt(port, 10) : [],
        ),
        stopSignal: more.StopSignal,
      };
    } catch (error) {
      signal.throwIfAborted();
      return messageOf(error).split("\n", 1).join();
    }
  };
}
