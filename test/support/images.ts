import { execFileSync } from "node:child_process";
import { connectEngine } from "../../src/backends/docker/engine/engine.js";
import { traitsOf } from "../../src/backends/docker/engine/traits.js";
import { Images } from "../../src/backends/docker/images/images.js";

export function docker(...args) {
  return execFileSync("docker", args, { encoding: "utf8", stdio: "pipe" }).trim();
}

/** Gets an image onto the engine as a run would, and returns its tag. `said` collects the progress. */
export async function provide(image, said = []) {
  const engine = await connectEngine();
  const host = { signal: new AbortController().signal, onProgress: (line) => said.push(line) };
  const images = new Images([{ docker: engine, traits: await traitsOf(engine) }], host);
  return images.provide(image, engine).finally(() => engine.hangUp());
}

/** A Dockerfile for an image that holds only these programs of a shipped image, with their libraries and `more`. */
export async function bareDockerfile(shipped, programs, more = "") {
  const paths = programs.join(" ");
  return `FROM ${await provide(shipped)} AS full
RUN mkdir /bare && cp --parents -rL ${paths} $(ldd ${paths} | grep -o '/lib[^ :]*' | sort -u) ${more} /bare
FROM scratch
COPY --from=full /bare /
`;
}
