import { createHash } from "node:crypto";
import { createReadStream, existsSync, readdirSync } from "node:fs";
import { relative } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type Docker from "dockerode";
import { z } from "zod";
import { HarnessError, messageOf } from "../../errors.js";
import type { BackendHost, Image } from "../backend.js";
import { call, callUnless, NOT_FOUND } from "./engine.js";
import type { ShippedImage } from "./shipped-images.js";
import { shippedImages } from "./shipped-images.js";

const BUILD_LIMIT_MS = 30 * 60_000;
const BUILD_LINES_SHOWN = 10;
const progressSchema = z.object({ stream: z.string().optional(), error: z.string().optional() });

/** Gets images onto the engine: found there, loaded from the cache, built, or pulled. Each only once a run. */
export class Images {
  private readonly known = new Map<string, Promise<string>>();

  constructor(
    private readonly docker: Docker,
    private readonly host: BackendHost,
  ) {}

  /** Resolves with the name that the engine knows the image by. */
  provide(image: Image): Promise<string> {
    const key = JSON.stringify(image);
    const provided = this.known.get(key) ?? this.fetch(image);
    this.known.set(key, provided);
    return provided;
  }

  private async fetch(image: Image): Promise<string> {
    if (typeof image !== "string") {
      const digest = createHash("sha256").update(image.dockerfile).digest("hex").slice(0, 12);
      return this.build(
        `fuzzy-monkey-built:${digest}`,
        image.context,
        relative(image.context, image.dockerfile),
      );
    }
    const shipped = shippedImages().find(({ name }) => name === image);
    const tag = shipped?.tag ?? image;
    if (await callUnless([NOT_FOUND], `look for the image ${tag}`, this.docker.getImage(tag).inspect()))
      return tag;
    if (shipped) return this.provideShipped(shipped);
    this.host.onProgress(`pulling the image ${tag}`);
    try {
      await this.follow(`pull ${tag}`, this.docker.pull(tag));
      return tag;
    } catch (error) {
      throw new HarnessError(
        `the image ${tag} is not on the engine. Check its name, or build it.\n${messageOf(error)}`,
      );
    }
  }

  private async provideShipped({ name, tag, folder, archive }: ShippedImage): Promise<string> {
    if (existsSync(archive)) {
      this.host.onProgress(`loading the image ${name} from ${archive}`);
      const options = { repo: name, tag: tag.slice(name.length + 1) };
      await this.follow(`load ${archive}`, this.docker.importImage(createReadStream(archive), options));
      return tag;
    }
    return this.build(tag, folder, "Dockerfile").catch((error: unknown) => {
      const advice =
        "Where no image registry is reachable, `npm run images` prepares it from Debian's packages.";
      throw new HarnessError(`the image ${name} is missing. ${advice}\n${messageOf(error)}`);
    });
  }

  private async build(tag: string, context: string, dockerfile: string): Promise<string> {
    this.host.onProgress(`building the image ${tag} from ${context}`);
    const files = { context, src: readdirSync(context) };
    await this.follow(`build ${tag}`, this.docker.buildImage(files, { t: tag, dockerfile, forcerm: true }));
    return tag;
  }

  /** Reads a progress stream to its end. A failure comes as a line of it, not as an HTTP status. */
  private async follow(what: string, request: Promise<NodeJS.ReadableStream>): Promise<void> {
    let input: Readable | undefined;
    const read = async (): Promise<void> => {
      input = (await request) as Readable;
      let output: string[] = [];
      for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
        const { stream = "", error } = progressSchema.parse(JSON.parse(line || "{}"));
        output = [...output, ...stream.split("\n").filter((text) => text.trim())].slice(-BUILD_LINES_SHOWN);
        if (error) throw new Error([error, ...output].join("\n"));
      }
    };
    const reading = call(what, read(), BUILD_LIMIT_MS, this.host.signal);
    await reading.finally(() => input?.destroy());
  }
}
