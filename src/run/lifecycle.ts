import { posix } from "node:path";
import type { Launch, Placement } from "../cluster/backend.js";
import type { Node } from "../cluster/node.js";
import { allFinished } from "../deadline.js";
import type { Member } from "../system/model.js";
import { roleOf } from "../system/model.js";
import { fillCommand, fillText } from "../system/template.js";
import { checkpoint } from "./checkpoint.js";
import type { Episode } from "./episode.js";
import { expectLines } from "./expecting.js";
import { Owed } from "./owed-lines.js";
import type { Rig } from "./rig.js";
import { learnFacts } from "./settling.js";

/** Python holds back what it prints to a pipe, so that a node would never seem ready. */
const UNBUFFERED = { PYTHONUNBUFFERED: "1" };

/** Gives a member its place on the backend. It stays down until it is started. */
export function addMember({ system, cluster, placeholders }: Rig, member: Member): Promise<Node> {
  const { start, env, image, logFiles: paths } = roleOf(system, member);
  const launch = (node: Node): Launch => {
    const lookup = placeholders.for(node);
    const filled = Object.entries(env).map(([key, value]) => [key, fillText(value, lookup)]);
    return { command: fillCommand(start, lookup), env: { ...UNBUFFERED, ...Object.fromEntries(filled) } };
  };
  const logFiles = ({ dir, here }: Pick<Placement, "dir" | "here">): string[] => {
    const values: Record<string, string> = {
      ...system.settings,
      node: member.name,
      index: `${member.index}`,
      dir,
      here,
    };
    return paths.map((path) =>
      posix.resolve(
        dir,
        fillText(path, (name) => values[name] ?? ""),
      ),
    );
  };
  return cluster.add({
    ...member,
    launch,
    logFiles,
    image,
    here: system.here,
    portCount: Math.max(1, system.ports.length),
  });
}

/** Starts all nodes before it waits for any, since a node may need its peers to become ready. */
export async function formCluster(episode: Episode): Promise<void> {
  const { cluster, patterns, topology, owed, seen } = episode.rig;
  const options = { timeoutMs: episode.limits.boot };
  seen.forgetAll();
  const ready = cluster.nodes.map(
    (node) => new Owed([patterns.of("ready", node) ?? []].flat(), "boot", "ready"),
  );
  await expectLines(
    episode,
    ready,
    () => episode.act(allFinished(cluster.nodes.map((node) => node.start()))),
    options,
  );
  await learnFacts(episode);
  const canAsk = episode.rig.system.probes.leader !== undefined;
  if (!topology.leader && !canAsk) await expectLines(episode, owed.leader(cluster.nodes), () => {}, options);
  seen.leadership.isVacant = !topology.leader;
}

/** The first checkpoint, with as long to settle as boot may take. */
export async function checkBoot(episode: Episode): Promise<void> {
  const { boot, settle } = episode.limits;
  episode.limits = { ...episode.limits, settle: Math.max(boot, settle) };
  await checkpoint(episode);
}

/**
 * A cluster that never formed has not been tested, and the cause is as likely in the description as in the
 * system. So there is no verdict on it, unless it logged an Oh Darn.
 */
export function excuseUnformed(episode: Episode): void {
  const unformed = episode.findings.filter(({ kind }) => kind !== "oh-darn");
  episode.findings = episode.findings.filter((finding) => !unformed.includes(finding));
  for (const { message, details } of unformed)
    episode.errors.push({ message: `the cluster did not boot: ${message}`, details });
}

export async function shutDown(episode: Episode): Promise<void> {
  const { topology } = episode.rig;
  await episode.act(allFinished(topology.up.map((node) => node.stop(episode.limits.stop))));
}
