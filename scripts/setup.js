// Makes a fresh checkout runnable: installs the dependencies if they are missing or stale, and builds.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");

function npm(...args) {
  const { status } = spawnSync("npm", args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// No dependency needs its install script, and some would look for a compiler.
if (isStale) npm("ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
npm("run", "--silent", "build");
