// Usage: node --import tsx scripts/with-hosts.js COUNT COMMAND [ARG...]
//
// Gives COMMAND so many hosts for the ssh backend, h1 to h9, for as long as it runs. They are the tests'
// own: real sshds in namespaces, which cannot change this machine. Needs root.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startHosts } from "../test/support/hosts.js";

const [count = "", program, ...args] = process.argv.slice(2);
if (!/^[1-9]$/.test(count) || !program) {
  console.error("usage: node --import tsx scripts/with-hosts.js COUNT COMMAND [ARG...]");
  process.exit(2);
}
const hosts = await startHosts(Array(Number(count)).fill("plain"));
// Ctrl-C is for the command, which then still needs its hosts.
process.on("SIGINT", () => {});
try {
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...hosts.env } });
  process.exitCode = (await once(child, "exit"))[0] ?? 1;
} finally {
  await hosts.stop();
}
