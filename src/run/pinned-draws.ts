import type { Pins } from "../system/model.js";
import type { Cast } from "./cast.js";
import type { DrawRequest, DrawSource } from "./draws.js";
import { drawsNode } from "./draws.js";
import type { Draw } from "./events.js";

export interface Pinning {
  readonly pins: Pins;
  readonly cast: Cast;
  /** Makes the draws that are not pinned, or cannot be. */
  readonly otherwise: DrawSource;
  /** What goes before the names of the step's own draws. */
  readonly prefix?: string;
  /** If it is given, a part that is new goes to the leader just if it was the leader's. */
  readonly leader?: () => string | undefined;
  readonly onDeparture?: (text: string) => void;
}

/** Answers one test's draws with values that are given, as far as the cluster's state allows. */
export class PinnedDraws implements DrawSource {
  private readonly taken = new Map<string, number>();

  constructor(private readonly pinning: Pinning) {}

  choose<T extends Draw["value"]>(request: DrawRequest, among: readonly [T, ...T[]]): T {
    const value = this.take(request);
    if (value !== undefined && drawsNode(request))
      return this.node(request, value, among as readonly [string, ...string[]]) as T;
    const same = among.find((one) => String(one) === value);
    const drawn = same ?? this.pinning.otherwise.choose(request, among);
    if (same === undefined) this.depart(request, drawn, value);
    return drawn;
  }

  between(request: DrawRequest, least: number, most: number): number {
    const value = this.take(request);
    const drawn = Number.isSafeInteger(Number(value))
      ? Math.min(most, Math.max(least, Number(value)))
      : this.pinning.otherwise.between(request, least, most);
    // How often a delay is drawn can depend on how long a fault lasts.
    const isOneMore = value === undefined && request.role === "delay" && request.repeat > 0;
    if (String(drawn) !== value && !isOneMore) this.depart(request, drawn, value);
    return drawn;
  }

  private node({ name, role }: DrawRequest, part: string, among: readonly [string, ...string[]]): string {
    const { cast, pins, leader, onDeparture } = this.pinning;
    const before = cast.actorOf(part);
    const suits = (actor: string): boolean => !leader || (actor === leader()) === (part === pins.leader);
    const actor = cast.give(part, among, suits);
    const why = role === "leader" ? `${actor} leads` : `${before} cannot be drawn`;
    if (actor !== before)
      onDeparture?.(`${name}: ${why}, so ${actor} plays the record's ${part} from here on`);
    return actor;
  }

  /** A draw for a node's start is named after that node. */
  private take({ name, role }: DrawRequest): string | undefined {
    const { pins, cast, prefix = "" } = this.pinning;
    const own = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    const key = role === "setting" ? own.replace(/^[^/]+(?=\/)/, (node) => cast.partOf(node)) : own;
    const at = this.taken.get(key) ?? 0;
    this.taken.set(key, at + 1);
    const value = Object.hasOwn(pins.draws, key) ? pins.draws[key]?.[at] : undefined;
    return value === undefined ? undefined : String(value);
  }

  private depart({ name }: DrawRequest, drawn: Draw["value"], pinned: string | undefined): void {
    const why = pinned === undefined ? "the record has no such draw" : `${pinned} cannot be drawn`;
    this.pinning.onDeparture?.(`${name}: ${why}, so it is ${drawn}`);
  }
}
