import type { Leftover } from "../../../backends/backend-type.js";
import { messageOf } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import type { Command } from "../command.js";
import { STATUS } from "../status.js";

const WHY_LEFT = {
  alive: "its run is still going",
  unknown: "its run belongs to another machine or container",
};

function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

async function findClusters(): Promise<Leftover[]> {
  const { BACKENDS, backendType } = await import("../../../backends/index.js");
  return (await Promise.all(BACKENDS.map((name) => backendType(name).leftovers(say)))).flat();
}

export const cleanCommand: Command = {
  usage: "clean",
  summary: "Remove the clusters of runs that have ended",
  positionals: {},
  flags: { "dry-run": { type: "boolean", describe: "only say what would be removed" } },
  examples: [["clean --dry-run", "see what is left over"]],
  async run(args) {
    const { livenessOf } = await import("../../../base/process-identity.js");
    const clusters = await findClusters();
    let status: number = STATUS.pass;
    for (const { runId, owner, what, remove } of clusters) {
      const fate = livenessOf(owner);
      try {
        if (fate !== "dead") say(`${runId}: left alone, as ${WHY_LEFT[fate]}`);
        else if (args["dry-run"]) say(`${runId}: would remove ${what}`);
        else await remove().then(() => say(`${runId}: removed ${what}`));
      } catch (error) {
        process.stderr.write(
          `fuzzy-monkey: ${printable(`${runId}: could not remove ${what}: ${messageOf(error)}`)}\n`,
        );
        status = STATUS.error;
      }
    }
    if (clusters.length === 0) say("nothing is left over");
    return status;
  },
};
