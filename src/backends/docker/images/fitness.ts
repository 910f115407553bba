// Whether an image can run on an engine, and whether it needs a shell and tools from the sidecar.
import type Docker from "dockerode";
import { race } from "../../../base/deadline.js";
import { HarnessError, messageOf } from "../../../base/errors.js";
import type { Image } from "../../backend.js";
import { removeContainer } from "../cleanup/removal.js";
import { call, callUnless, NOT_FOUND } from "../engine/calls.js";
import { architectureOf } from "../engine/traits.js";
import type { Site } from "../run.js";

/** A program that the kernel cannot run fails at once. One that runs this long is being emulated. */
const TRIAL_MS = 3000;

export interface UsableImage {
  /** What the engine knows it by. */
  readonly tag: string;
  readonly platform?: string;
  readonly hasShell: boolean;
  /** Where the image lacks a shell or the common tools: its own `PATH`, which lent ones then follow. */
  readonly pathToExtend?: string;
}

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

async function holds(container: Docker.Container, ...paths: string[]): Promise<boolean> {
  for (const path of paths) {
    const answer = await callUnless([NOT_FOUND], "look into an image", container.infoArchive({ path }));
    answer?.resume();
    if (answer) return true;
  }
  return false;
}

async function isEmulated(container: Docker.Container): Promise<boolean> {
  const said = await call("start an image", container.start()).then(async () => {
    await race(container.wait(), TRIAL_MS);
    return String(await call("read a container's output", container.logs({ stdout: true, stderr: true })));
  }, messageOf);
  return !/exec format error/i.test(said);
}

export async function examineImage(site: Site, image: Image): Promise<UsableImage> {
  const { run, docker, traits } = site;
  const tag = await run.images.provide(image, docker);
  const { Os, Architecture, Config } = await call(`inspect the image ${tag}`, docker.getImage(tag).inspect());
  const platform = typeof image === "string" ? undefined : image.platform;
  const name = typeof image === "string" ? image : "name" in image ? image.name : `of ${image.dockerfile}`;
  if (Os && Os !== "linux") throw new HarnessError(`the image ${name} is for ${Os}. Use one for Linux.`);
  const tryOut = async <T>(
    Entrypoint: string[],
    use: (container: Docker.Container) => Promise<T>,
  ): Promise<T> => {
    const HostConfig = { NetworkMode: "none", LogConfig: { Type: "json-file", Config: {} } };
    const options = { Image: tag, platform, Entrypoint, Cmd: [], Labels: run.labels, HostConfig };
    const container = await call(`try the image ${name}`, docker.createContainer(options));
    return use(container).finally(() => removeContainer(container));
  };
  const shell = ["/bin/sh", "-c", ":"];
  const [hasShell, hasTools] = await tryOut(shell, async (container) => [
    await holds(container, "/bin/sh"),
    await holds(container, "/bin/grep", "/usr/bin/grep"),
  ]);
  const [wanted, own] = [platform?.split("/")[1] ?? Architecture, architectureOf(traits)];
  const program = hasShell ? shell : [Config.Entrypoint ?? [], Config.Cmd ?? []].flat();
  if (wanted && wanted !== own && program.length > 0 && !(await tryOut(program, isEmulated)))
    throw new HarnessError(
      `the image ${name} is for ${wanted}, but ${docker.title} runs on ${own} and cannot emulate that.\n` +
        `Use an image for ${own}, or install an emulator on the engine's machine, such as Debian's qemu-user-static.`,
    );
  const path = Config.Env?.find((pair) => pair.startsWith("PATH="))?.slice("PATH=".length) ?? DEFAULT_PATH;
  return {
    tag,
    platform,
    hasShell: hasShell === true,
    pathToExtend: hasShell && hasTools ? undefined : path,
  };
}
