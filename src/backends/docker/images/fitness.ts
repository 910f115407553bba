// Whether an image can run on an engine, and whether it needs a shell and tools from the sidecar.

import type { IncomingMessage } from "node:http";
import type Docker from "dockerode";
import { race } from "../../../base/deadline.js";
import { HarnessError, messageOf } from "../../../base/errors.js";
import type { Image } from "../../backend.js";
import { removeContainer } from "../cleanup/removal.js";
import { call, callUnless, NOT_FOUND } from "../engine/calls.js";
import { architectureName } from "../engine/traits.js";
import type { Site } from "../run.js";

/** A program that the kernel cannot run fails at once. One that runs this long is being emulated. */
const TRIAL_MS = 3000;

export interface UsableImage {
  /** Its id, as a name can pass to another image while the run goes on. */
  readonly id: string;
  readonly platform?: string;
  /** Its entry point and command. */
  readonly command: readonly string[];
  /** The paths at which scripts expect an interpreter, and the image has none. */
  readonly lackedInterpreters: readonly string[];
  /** Where the image lacks a shell or the common tools: its own `PATH`, which lent ones then follow. */
  readonly pathToExtend?: string;
}

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const INTERPRETERS = ["/bin/sh", "/bin/bash", "/usr/bin/env"];

/** A link counts only if it leads somewhere. */
async function holds(container: Docker.Container, path: string): Promise<boolean> {
  const answer: IncomingMessage | undefined = await callUnless(
    [NOT_FOUND],
    "look into an image",
    container.infoArchive({ path }),
  );
  const stat = answer?.resume().headers["x-docker-container-path-stat"];
  const { linkTarget } = JSON.parse(Buffer.from(String(stat ?? ""), "base64").toString() || "{}");
  return linkTarget && linkTarget !== path ? holds(container, linkTarget) : answer !== undefined;
}

/** The interpreters that it lacks, if it needs anything lent. A whole distribution is spared the longer search. */
async function whatIsLacking(container: Docker.Container): Promise<string[] | undefined> {
  const has = async (tool: string): Promise<boolean> =>
    (await holds(container, `/bin/${tool}`)) || holds(container, `/usr/bin/${tool}`);
  if ((await holds(container, "/bin/sh")) && (await has("grep")) && (await has("sleep"))) return undefined;
  const lacked: string[] = [];
  for (const path of INTERPRETERS) if (!(await holds(container, path))) lacked.push(path);
  return lacked;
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
  const provided = await run.images.provide(image, docker);
  const {
    Id: id,
    Os,
    Architecture,
    Config,
  } = await call(`inspect the image ${provided}`, docker.getImage(provided).inspect());
  const platform = typeof image === "string" ? undefined : image.platform;
  const name = typeof image === "string" ? image : "name" in image ? image.name : `of ${image.dockerfile}`;
  if (Os && Os !== "linux") throw new HarnessError(`the image ${name} is for ${Os}. Use one for Linux.`);
  const tryOut = async <T>(
    Entrypoint: string[],
    use: (container: Docker.Container) => Promise<T>,
  ): Promise<T> => {
    const HostConfig = { NetworkMode: "none", LogConfig: { Type: "json-file", Config: {} } };
    const options = { Image: id, platform, Entrypoint, Cmd: [], Labels: run.labels, HostConfig };
    const container = await call(`try the image ${name}`, docker.createContainer(options));
    return use(container).finally(() => removeContainer(container));
  };
  const shell = ["/bin/sh", "-c", ":"];
  const lacked = await tryOut(shell, whatIsLacking);
  const [wanted, own] = [platform?.split("/")[1] ?? Architecture, traits.Architecture].map(architectureName);
  const command = [Config.Entrypoint ?? [], Config.Cmd ?? []].flat();
  const program = lacked?.includes("/bin/sh") ? command : shell;
  if (wanted && wanted !== own && program.length > 0 && !(await tryOut(program, isEmulated)))
    throw new HarnessError(
      `the image ${name} is for ${wanted}, but ${docker.title} runs on ${own} and cannot emulate that.\n` +
        `Use an image for ${own}, or install an emulator on the engine's machine, such as Debian's qemu-user-static.`,
    );
  const path = Config.Env?.find((pair) => pair.startsWith("PATH="))?.slice("PATH=".length) ?? DEFAULT_PATH;
  return { id, platform, command, lackedInterpreters: lacked ?? [], pathToExtend: lacked && path };
}
