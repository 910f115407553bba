// What is drawn for a cluster or a node, rather than by a test.

import type { Fuzzed } from "../../system/model.js";
import type { System } from "../../system/system.js";
import { hasItems, type IterationDraws } from "./draws.js";

const SLOWEST_SHARE = 0.1;
const OTHER_SHARES = [0.25, 0.5, 1] as const;

export function drawSettings(
  system: System,
  draws: IterationDraws,
  when: Fuzzed["draw"],
  prefix = "",
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(system.fuzzed).flatMap(([name, { values, draw }]) =>
      draw === when && hasItems(values) ? [[name, draws.choose(prefix + name, "setting", values)]] : [],
    ),
  );
}

/** Each node's share of a processor. One is always the slowest that there is, and another has full speed. */
export function drawSpeeds(names: readonly string[], draws: IterationDraws): Record<string, number> {
  const [slowest, fastest] = draws.shuffle("speeds", names);
  const shareOf = (name: string): number =>
    name === slowest
      ? SLOWEST_SHARE
      : name === fastest
        ? 1
        : draws.choose(`${name}/speed`, "value", OTHER_SHARES);
  return Object.fromEntries(names.map((name) => [name, shareOf(name)]));
}
