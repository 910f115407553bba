import type { PlacementRule } from "../../system/model.js";
import { broken, type Ruling, unclear } from "./ruling.js";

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
        ...broken("twice", `expected exactly one place, but ${where(twice)}`, twice),
        rivals: placesOf(twice),
      };
    const quorate = holders.filter((holder) => holder.quorate);
    const lost = rule.onePlace.find((name) => !quorate.some(({ resources }) => resources.includes(name)));
    if (!lost || quorate.length === 0) return { kind: "holds" };
    const asked = quorate.map(({ node }) => node).join(", ");
    return unclear("nowhere", `expected exactly one place, but ${lost} runs on none of ${asked}`, lost);
  }
  const names = "together" in rule ? rule.together : rule.apart;
  const isBroken = ({ resources }: Holder): boolean => {
    const count = names.filter((name) => resources.includes(name)).length;
    return "together" in rule ? count > 0 && count < names.length : count > 1;
  };
  if (!holders.some(isBroken)) return { kind: "holds" };
  const how = "together" in rule ? "together" : "apart";
  const signed = names
    .map((name) => `${name} runs on ${placesOf(name).length > 0 ? "*" : "no node"}`)
    .join(" and ");
  return broken("placement", `expected them ${how}, but ${names.map(where).join(" and ")}`, how, signed);
}
