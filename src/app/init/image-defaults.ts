import type { Image } from "../../backends/backend.js";
import { call } from "../../backends/docker/engine/calls.js";
import { connectEngine } from "../../backends/docker/engine/engine.js";
import { traitsOf } from "../../backends/docker/engine/traits.js";
import { Images } from "../../backends/docker/images/images.js";
import { messageOf } from "../../base/errors.js";
import type { ProgressListener } from "./progress-listener.js";

/** What an image does when it is told nothing. */
export interface ImageDefaults {
  readonly entrypoint: readonly string[];
  readonly command: readonly string[];
  /** As Docker writes it: `CMD` or `CMD-SHELL`, and what to run. */
  readonly healthcheck?: readonly string[];
  readonly tcpPorts: readonly number[];
  readonly stopSignal?: string;
}

/** Resolves with the reason, if the image cannot be had. */
export type ImageReader = (image: Image) => Promise<ImageDefaults | string>;

/** Reads images from the engine, which first pulls or builds them as a run would. */
export function imageReader({ signal, onProgress }: ProgressListener): ImageReader {
  const connect = async () => {
    const docker = await connectEngine();
    return {
      docker,
      images: new Images([{ docker, traits: await traitsOf(docker) }], { signal, onProgress }),
    };
  };
  let engine: ReturnType<typeof connect> | undefined;
  return async (image) => {
    try {
      engine ??= connect();
      const { docker, images } = await engine;
      const tag = await images.provide(image, docker);
      const { Config: config } = await call(`inspect the image ${tag}`, docker.getImage(tag).inspect());
      const more = config as { Healthcheck?: { Test?: string[] }; StopSignal?: string };
      return {
        entrypoint: [config.Entrypoint ?? []].flat(),
        command: config.Cmd ?? [],
        healthcheck: more.Healthcheck?.Test,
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
