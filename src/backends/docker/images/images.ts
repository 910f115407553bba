import { createReadStream, existsSync, readdirSync } from "node:fs";
import { relative } from "node:path";
import type { Readable } from "node:stream";
import { HarnessError, messageOf } from "../../../base/errors.js";
import { digest } from "../../../base/process-identity.js";
import type { Image, ProgressListener } from "../../backend.js";
import { call, callUnless, NOT_FOUND } from "../engine/calls.js";
import type { Engine } from "../engine/engine.js";
import type { KnownEngine } from "../engine/traits.js";
import { followProgress } from "./progress.js";
import { type ShippedImage, shippedImages } from "./shipped-images.js";

async function has(docker: Engine, tag: string): Promise<boolean> {
  return Boolean(await callUnless([NOT_FOUND], `look for the image ${tag}`, docker.getImage(tag).inspect()));
}

function where({ address }: Engine): string {
  return address.isOneOfSeveral ? ` on ${address.name}` : "";
}

/**
 * Gets images onto the engines, each only once a run. On one engine an image is found, loaded from the cache,
 * built or pulled. The others get it from that one, so that all nodes run the very same and need no registry.
 */
export class Images {
  private readonly known = new Map<string, Promise<string>>();

  constructor(
    private readonly engines: readonly KnownEngine[],
    private readonly host: ProgressListener,
  ) {}

  /** Resolves with the name that this engine knows the image by. */
  provide(image: Image, docker: Engine): Promise<string> {
    const key = JSON.stringify([image, docker.address.name]);
    const provided = this.known.get(key) ?? this.fetch(image, docker);
    this.known.set(key, provided);
    return provided;
  }

  private async fetch(image: Image, docker: Engine): Promise<string> {
    const shipped = shippedImages().find(({ name }) => name === image);
    const tag = typeof image === "string" ? (shipped?.tag ?? image) : undefined;
    // A shipped image's tag stands for its recipe.
    if (shipped && (await has(docker, shipped.tag))) return shipped.tag;
    if (shipped && existsSync(shipped.archive)) return this.load(shipped, docker);
    const source = await this.sourceFor(docker, tag);
    if (source !== docker) return this.copy(await this.provide(image, source), source, docker);
    if (shipped) return this.buildShipped(shipped, docker);
    if (typeof image === "string") return (await has(docker, image)) ? image : this.pull(image, docker);
    const { context, dockerfile } = image;
    return this.build(
      `fuzzy-monkey-built:${digest(dockerfile)}`,
      context,
      relative(context, dockerfile),
      docker,
    );
  }

  /** Among the engines with the same kind of processor: the first that has the image, or else the first. */
  private async sourceFor(docker: Engine, tag: string | undefined): Promise<Engine> {
    const kind = this.engines.find((one) => one.docker === docker)?.traits.Architecture;
    const alike = this.engines.filter(({ traits }) => traits.Architecture === kind).map((one) => one.docker);
    if (tag && alike.length > 1) for (const one of alike) if (await has(one, tag)) return one;
    return alike[0] ?? docker;
  }

  /** It goes by its id, so that a tag of the user's that means something else there is left as it is. */
  private async copy(tag: string, from: Engine, to: Engine): Promise<string> {
    const { Id } = await call(`inspect the image ${tag}`, from.getImage(tag).inspect());
    if (await has(to, Id)) return Id;
    const what = `the image ${tag} from ${from.address.name} to ${to.address.name}`;
    this.host.onProgress(`copying ${what}`);
    let saved: Readable | undefined;
    const loading = from
      .getImage(Id)
      .get()
      .then((stream) => {
        saved = stream as Readable;
        return to.loadImage(saved, { quiet: true });
      });
    const said = await followProgress(`copy ${what}`, loading, this.host.signal).finally(() =>
      saved?.destroy(),
    );
    // An engine that stores images another way gives them other ids.
    const id = /sha256:[\da-f]{64}/.exec(said.join())?.[0] ?? Id;
    await call(`copy ${what}`, to.getImage(id).tag({ repo: "fuzzy-monkey-copied", tag: digest(tag) }));
    return id;
  }

  private async pull(tag: string, docker: Engine): Promise<string> {
    this.host.onProgress(`pulling the image ${tag}${where(docker)}`);
    try {
      await followProgress(`pull ${tag}`, docker.pull(tag), this.host.signal);
      return tag;
    } catch (error) {
      throw new HarnessError(
        `the image ${tag} is not on the engine. Check its name, or build it.\n${messageOf(error)}`,
      );
    }
  }

  private async load({ name, tag, archive }: ShippedImage, docker: Engine): Promise<string> {
    this.host.onProgress(`loading the image ${name}${where(docker)} from ${archive}`);
    // Podman takes the tag only as a part of the name.
    const options = { repo: tag };
    await followProgress(
      `load ${archive}`,
      docker.importImage(createReadStream(archive), options),
      this.host.signal,
    );
    return tag;
  }

  private buildShipped({ name, tag, folder }: ShippedImage, docker: Engine): Promise<string> {
    return this.build(tag, folder, "Dockerfile", docker).catch((error: unknown) => {
      const advice =
        "Where no image registry is reachable, `npm run images` prepares it from Debian's packages.";
      throw new HarnessError(`the image ${name} is missing. ${advice}\n${messageOf(error)}`);
    });
  }

  private async build(tag: string, context: string, dockerfile: string, docker: Engine): Promise<string> {
    this.host.onProgress(`building the image ${tag}${where(docker)} from ${context}`);
    const request = docker.buildImage(
      { context, src: readdirSync(context) },
      { t: tag, dockerfile, forcerm: true },
    );
    await followProgress(`build ${tag}`, request, this.host.signal);
    return tag;
  }
}
