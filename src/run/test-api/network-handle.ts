import { z } from "zod";
import { complain, duration, flag, keys, size } from "../../base/schema/parts.js";
import { flap, impair, partition, sever } from "../../cluster/network-faults.js";
import type { Network, Node } from "../../system/test-api.js";
import type { Episode } from "../judge/episode.js";
import { argument, inject } from "./acting.js";
import { viewOf } from "./node-handle.js";

const LEAST_SPELL_MS = 20;

const nodes = z.array(z.custom<Node>());
const impairments = keys("an impairment", {
  from: nodes.optional(),
  to: nodes.optional(),
  oneWay: flag.default(false),
  loss: z.number().min(0, "must be from 0 to 1.").max(1, "must be from 0 to 1.").optional(),
  delay: duration.optional(),
  jitter: duration.optional(),
  bandwidth: size.optional(),
}).transform((given, context) =>
  [given.loss, given.delay, given.jitter, given.bandwidth].some((part) => part !== undefined)
    ? given
    : complain(context, "needs loss, delay, jitter or bandwidth."),
);

/** The faults between nodes, as a test sees them. */
export function networkFor(episode: Episode, prefix: string): Network {
  const { system, cluster } = episode.observed;
  const { nodeOf } = viewOf(episode);
  const nextSpellMs = (): number =>
    episode.draws.between(`${prefix}spell`, "delay", LEAST_SPELL_MS, Math.max(LEAST_SPELL_MS, system.holdMs));
  return {
    partition: (...groups) =>
      inject(episode, () =>
        partition(
          cluster,
          argument("partition", groups, z.array(nodes)).map((group) => group.map(nodeOf)),
        ),
      ),
    sever: (pairs) =>
      inject(episode, () =>
        sever(
          cluster,
          pairs.map(([a, b]) => [nodeOf(a), nodeOf(b)]),
        ),
      ),
    flap: (group) =>
      inject(episode, () => flap(cluster, argument("flap", group, nodes).map(nodeOf), nextSpellMs)),
    impair: (given) =>
      inject(episode, () => {
        const { from, to, oneWay, loss, delay, jitter, bandwidth } = argument("impair", given, impairments);
        const route = {
          from: from?.map(nodeOf) ?? cluster.nodes,
          to: to?.map(nodeOf) ?? cluster.nodes,
          bothWays: !oneWay,
        };
        return impair(cluster, route, { loss, delayMs: delay, jitterMs: jitter, bytesPerSecond: bandwidth });
      }),
  };
}
