// Prepares the shipped images from Debian's packages, with no engine and no image registry.
// Usage: node scripts/images.js [NAME...]
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { shippedImages } from "../dist/src/backends/docker/images/shipped-images.js";

const APT_OPTIONS = /^Acquire::(?:https?::Proxy\S*|Check-Valid-Until|Check-Date) .*;$/gim;

function fail(message, status) {
  console.error(`images: ${message}`);
  process.exit(status);
}

function output(program, ...args) {
  return spawnSync(program, args, { encoding: "utf8" }).stdout ?? "";
}

/** The suite on this machine's own Debian mirrors, if it has any. With none, mmdebstrap takes Debian's. */
function aptSources(suite) {
  const format = "$(ORIGIN) $(REPO_URI) $(RELEASE) $(COMPONENT)";
  const sources = output("apt-get", "indextargets", "--format", format, "Identifier: Packages")
    .split("\n")
    .map((line) => /^Debian (\S+) [a-z]+(-updates|-security)? main$/.exec(line))
    .flatMap((found) => (found ? `deb ${found[1]} ${suite}${found[2] ?? ""} main` : []));
  return [...new Set(sources)];
}

const images = shippedImages();
const wanted = process.argv.slice(2);
const names = images.map(({ folder }) => basename(folder));
const unknown = wanted.find((name) => !names.includes(name));
if (unknown) fail(`${unknown} is not a shipped image. Choose from: ${names.join(", ")}.`, 2);

for (const { name, folder, suite, packages, archive } of images) {
  // Every node has a sidecar.
  const isWanted = (word) => `${basename(folder)}-`.startsWith(`${word}-`);
  if (wanted.length > 0 && ![...wanted, "sidecar"].some(isWanted)) continue;
  if (!existsSync(archive)) {
    console.log(`preparing ${name} from ${packages.join(", ")}`);
    mkdirSync(dirname(archive), { recursive: true });
    const unfinished = `${archive}.${process.pid}.tar`;
    const options = [
      "--quiet",
      "--variant=apt",
      `--include=${packages.join()}`,
      ...["doc", "man", "locale"].map((part) => `--dpkgopt=path-exclude=/usr/share/${part}/*`),
      "--dpkgopt=path-include=/usr/share/doc/*/copyright",
      "--dpkgopt=path-include=/usr/share/man/man[0-9]",
      ...(output("apt-config", "dump").match(APT_OPTIONS) ?? []).map((option) => `--aptopt=${option}`),
    ];
    const made = spawnSync("mmdebstrap", [...options, suite, unfinished, ...aptSources(suite)], {
      stdio: ["ignore", "inherit", "inherit"],
    });
    if (made.status !== 0) {
      rmSync(unfinished, { force: true });
      fail(made.error ? "mmdebstrap is needed: apt-get install mmdebstrap" : `could not prepare ${name}`, 3);
    }
    renameSync(unfinished, archive);
  }
  console.log(`${name} is ready in ${archive}`);
}
