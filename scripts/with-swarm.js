// Runs a command beside a private Swarm of two engines, which see neither its files nor its network.
// Usage, as root: node --import tsx scripts/with-swarm.js COMMAND [ARG...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { farSwarm } from "../test/support/far-machine.js";

const [program, ...args] = process.argv.slice(2);
if (!program) {
  console.error("usage: node --import tsx scripts/with-swarm.js COMMAND [ARG...]");
  process.exit(2);
}
const machines = await farSwarm();
// Ctrl-C is for the command, which needs the engines to clean up.
process.on("SIGINT", () => {});
try {
  const env = { ...process.env, FUZZY_MONKEY_ENGINES: machines.map(({ url }) => url).join() };
  process.exitCode = (await once(spawn(program, args, { env, stdio: "inherit" }), "exit"))[0] ?? 1;
} finally {
  await Promise.all(machines.map((machine) => machine.end()));
}
