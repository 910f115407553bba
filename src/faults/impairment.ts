import { z } from "zod";
import type { Impairment } from "../backends/linux/wire/link.js";
import type { Duration } from "../base/duration.js";
import { complain, keys } from "../base/schema/shapes.js";
import { argument } from "../base/schema/source.js";
import { duration, flag, size } from "../base/schema/values.js";
import type { Size } from "../base/size.js";
import type { Fault } from "../cluster/active-faults.js";
import type { NodeStatus } from "../cluster/cluster-view.js";
import { defineFault } from "./fault-type.js";

export interface Impairments {
  /** By default, all nodes. */
  readonly from?: readonly NodeStatus[];
  /** By default, all other nodes. */
  readonly to?: readonly NodeStatus[];
  /** Leave the way back as it is. */
  readonly oneWay?: boolean;
  /** The share of packets that is dropped, from 0 to 1. */
  readonly loss?: number;
  readonly delay?: Duration;
  readonly jitter?: Duration;
  /** In each second. */
  readonly bandwidth?: Size;
}

const nodes = z.array(z.custom<NodeStatus>());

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

export const impairment = defineFault({
  kinds: {
    "one-way": { requires: "loss" },
    loss: { requires: "loss" },
    delay: { requires: "delay" },
    bandwidth: { requires: "bandwidth" },
  },
  actions: { impair: ["a bad link", "a network fault"] },
  onNetwork: ({ cluster, requireKind, hold }) => ({
    /** Drops, delays or throttles the packets between nodes. */
    impair(given: Impairments): Promise<Fault> {
      const { oneWay, loss, delay, jitter, bandwidth, ...ends } = argument("impair", given, impairments);
      const link: Impairment = { loss, delayMs: delay, jitterMs: jitter, bytesPerSecond: bandwidth };
      const [senders = [], receivers = []] = [ends.from, ends.to].map(
        (group) => group?.map((one) => cluster.memberFor(one)) ?? cluster.nodes,
      );
      const [from, to] = [
        new Set(senders.map(({ name }) => name)),
        new Set(receivers.map(({ name }) => name)),
      ];
      const leads = (a: string, b: string): boolean => from.has(a) && to.has(b);
      const [kind = "delay", ...more] = [
        ...(loss ? ([loss === 1 ? "one-way" : "loss"] as const) : []),
        ...(delay || jitter ? (["delay"] as const) : []),
        ...(bandwidth ? (["bandwidth"] as const) : []),
      ];
      for (const other of more) {
        requireKind(other);
        cluster.faults.struck(other);
      }
      return hold({
        ...{ kind, action: "impair", nodes: [...new Set([...senders, ...receivers])] },
        detail: `${JSON.stringify(link)} ${[...from]} ${oneWay ? ">" : "<>"} ${[...to]}`,
        effects: { impairs: (a, b) => (leads(a, b) || (!oneWay && leads(b, a)) ? link : undefined) },
        ...{ isTurbulent: true, silences: true, packets: "impairments" },
        ...(kind === "one-way" && { cutsOff: true, countsAs: "partition" }),
      });
    },
  }),
});
