// Makes the file system of a Debian image with mmdebstrap, from this machine's own mirrors.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";

const APT_OPTIONS = /^Acquire::(?:https?::Proxy\S*|Check-Valid-Until|Check-Date) .*;$/gim;

export function fail(message, status) {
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

/** Writes it to `archive`, unless that is there already. `flags` are for mmdebstrap. */
export function prepareRoot(name, archive, suite, flags) {
  if (!existsSync(archive)) {
    console.log(`preparing ${name}`);
    mkdirSync(dirname(archive), { recursive: true });
    const unfinished = `${archive}.${process.pid}.tar`;
    const options = [
      "--quiet",
      "--variant=apt",
      ...flags,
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
