import type { PlacementRule } from "../../system/model.js";
import type { Ruling } from "./audit-rules.js";

/** What one node says that it runs. */
export interface Holder {
  readonly node: string;
  readonly resources: readonly string[];
  readonly quorate: boolean;
}

/**
 * A resource in two places is false at once. One that is nowhere may be on its way, so that is only unclear:
 * it never passes, but an audit that must always hold can live with it while a fault is held.
 */
export function ruleOnPlacement(rule: PlacementRule, holders: readonly Holder[]): Ruling {
  const placesOf = (name: string): string[] =>
    holders.flatMap(({ node, resources }) => (resources.includes(name) ? node : []));
  const where = (name: string): string => `${name} runs on ${placesOf(name).join(", ") || "no node"}`;
  if ("onePlace" in rule) {
    const twice = rule.onePlace.find((name) => placesOf(name).length > 1);
    if (twice)
      return {
        kind: "false",
        why: `expected exactly one place, but ${where(twice)}`,
        rivals: placesOf(twice),
      };
    const quorate = holders.filter((holder) => holder.quorate);
    const lost = rule.onePlace.find((name) => !quorate.some(({ resources }) => resources.includes(name)));
    if (!lost || quorate.length === 0) return { kind: "holds" };
    return {
      kind: "unclear",
      why: `expected exactly one place, but ${lost} runs on none of ${quorate.map(({ node }) => node).join(", ")}`,
    };
  }
  const names = "together" in rule ? rule.together : rule.apart;
  const isBroken = ({ resources }: Holder): boolean => {
    const count = names.filter((name) => resources.includes(name)).length;
    return "together" in rule ? count > 0 && count < names.length : count > 1;
  };
  if (!holders.some(isBroken)) return { kind: "holds" };
  return {
    kind: "false",
    why: `expected them ${"together" in rule ? "together" : "apart"}, but ${names.map(where).join(" and ")}`,
  };
}
