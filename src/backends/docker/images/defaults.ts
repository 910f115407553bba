import { messageOf } from "../../../base/errors.js";
import type { ProgressListener } from "../../backend.js";
import type { ImageReader } from "../../backend-type.js";
import { call } from "../engine/calls.js";
import { connectEngine } from "../engine/engine.js";
import { traitsOf } from "../engine/traits.js";
import { Images } from "./images.js";

/** Reads images from the engine, which first pulls or builds them as a run would. */
export function defaultsReader({ signal, onProgress }: ProgressListener): ImageReader {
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
