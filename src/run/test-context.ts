import { sleep } from "../deadline.js";
import { HarnessError } from "../errors.js";
import { suggest } from "../spelling.js";
import { auditSchema } from "../system/audit-schema.js";
import type { Audit, SignalName } from "../system/model.js";
import { hasSignal } from "../system/model.js";
import { patternSchema } from "../system/pattern-schema.js";
import { duration, isMap, timeLimit } from "../system/schema-parts.js";
import { parseSource, sourceOf } from "../system/source.js";
import type { Expected, Node, OwedLine, Signals, TestContext } from "../system/test-api.js";
import { lacksSignal, whyAuditDoesNotApply } from "./applicability.js";
import { checkpoint } from "./checkpoint.js";
import type { IterationDraws } from "./draws.js";
import { hasItems } from "./draws.js";
import type { Episode } from "./episode.js";
import { expectLines } from "./expecting.js";
import { NotApplicable, viewOf } from "./node-handle.js";
import { Owed } from "./owed-lines.js";

/** What one test, or one step of a test, leaves for its iteration. */
export interface TestScope {
  readonly episode: Episode;
  readonly draws: IterationDraws;
  /** Goes before the names of its draws, to keep the steps of a test apart. */
  readonly prefix: string;
  readonly targets: Set<string>;
  /** The audits that the test has added and that no checkpoint has run yet. */
  readonly audits: Audit[];
}

function signalsFor(episode: Episode): Signals {
  const { system, owed, topology } = episode.rig;
  const { nodeOf } = viewOf(episode);
  const opaque = (lines: readonly Owed[], signal?: SignalName): readonly OwedLine[] => {
    if (signal && !hasSignal(system, signal)) throw new NotApplicable(lacksSignal(signal), true);
    return lines as readonly unknown[] as readonly OwedLine[];
  };
  return {
    ready: (node) => opaque(owed.ready(nodeOf(node))),
    peerLost: (peer, by) => opaque(owed.peerLost(nodeOf(peer), by?.map(nodeOf)), "peerLost"),
    peerUp: (peer, by) => opaque(owed.peerUp(nodeOf(peer), by?.map(nodeOf)), "peerUp"),
    leader: (among) => {
      // The candidates need not be all that run on. Only the present leader, if left out, is taken to go.
      const candidates = among?.map(nodeOf) ?? topology.mainSide;
      const others = topology.mainSide.filter((node) => node !== topology.leader);
      return opaque(owed.leader(candidates, new Set([...candidates, ...others]).size), "leader");
    },
    gone: (...nodes) => opaque(owed.gone(...nodes.map(nodeOf))),
    back: (node) => opaque(owed.back(nodeOf(node))),
  };
}

function owedFor(expected: Expected): Owed[] {
  return ([expected] as unknown[]).flat(Number.POSITIVE_INFINITY as 1).map((item) => {
    if (item instanceof Owed) return item;
    const spec =
      isMap(item) && "nodes" in item && item.nodes
        ? { ...item, nodes: [item.nodes].flat().map(String) }
        : item;
    return new Owed([parseSource(sourceOf("log.expect", spec), patternSchema)], "detect");
  });
}

function candidatesFor(episode: Episode, among: Parameters<TestContext["pick"]>[1] = "up"): readonly Node[] {
  if (typeof among !== "string") return among;
  const { all, up, down, leader } = viewOf(episode).view;
  const roles = { up, down, any: all, leader: leader ? [leader] : [], follower: up.except(leader) };
  if (!Object.hasOwn(roles, among))
    throw new HarnessError(`pick: "${among}" is not a role. ${suggest(among, Object.keys(roles))}`);
  const { system } = episode.rig;
  const canKnowLeader = hasSignal(system, "leader") || system.probes.leader;
  if (among === "leader" && !canKnowLeader) throw new NotApplicable(lacksSignal("leader"), true);
  return roles[among];
}

export function createContext({ episode, draws, prefix, targets, audits }: TestScope): TestContext {
  const { system } = episode.rig;
  const { view, handleOf, nodeOf } = viewOf(episode);
  return {
    cluster: view,
    signals: signalsFor(episode),
    settings: system.settings,
    abortSignal: episode.signal,
    log: {
      async expect(expected, action, { strict, timeout } = {}) {
        if (typeof action !== "function") {
          throw new HarnessError(
            "log.expect needs its action as a function, so that the watch is armed first: () => node.stop()",
          );
        }
        const timeoutMs = parseSource(sourceOf("timeout", timeout), timeLimit.optional());
        return expectLines(episode, owedFor(expected), action, { strict, timeoutMs });
      },
    },
    async pick(name, among = "up") {
      const role = typeof among === "string" ? among : "given";
      const nodes = candidatesFor(episode, among).map(nodeOf);
      const names = nodes.map((node) => node.name);
      if (!hasItems(names)) throw new NotApplicable(`there is no ${role} node to pick as ${name}`, false);
      const drawn = draws.choose(prefix + name, role, names);
      targets.add(drawn);
      return handleOf(nodeOf({ name: drawn } as Node));
    },
    draw(name, values) {
      if (!hasItems(values)) throw new HarnessError(`draw: there is nothing to draw ${name} from`);
      return draws.choose(prefix + name, "value", values);
    },
    async delay(name, least, most) {
      const [leastMs = 0, mostMs = 0] = [least, most].map((text) =>
        parseSource(sourceOf("delay", text), duration),
      );
      if (leastMs > mostMs) throw new HarnessError(`delay: ${least} is more than ${most}`);
      await sleep(draws.between(prefix + name, "delay", leastMs, mostMs), episode.signal);
    },
    checkpoint: () => episode.track(checkpoint(episode, audits.splice(0))),
    audit(spec) {
      const audit = parseSource(sourceOf("audit", spec), auditSchema(system));
      const reason = whyAuditDoesNotApply(audit);
      if (reason) throw new NotApplicable(reason, true);
      audits.push(audit);
    },
  };
}
