import seedrandom from "seedrandom";
import type { Operation } from "../src/history/operation.js";

export interface Shape {
  readonly clients: number;
  readonly calls: number;
  readonly writeShare?: number;
  readonly unknownShare?: number;
}

/** A valid history of one register: each client in turn calls, takes effect or returns, in a drawn order. */
export function simulatedHistory({ clients, calls, writeShare = 0.5, unknownShare = 0 }: Shape): Operation[] {
  const random = seedrandom("history");
  const [history, underWay] = [[] as Operation[], new Map<number, Operation>()];
  let [held, begun]: [unknown, number] = [null, 0];
  for (let now = 0; history.length < calls; now++) {
    const client = Math.floor(random() * clients);
    const call = underWay.get(client);
    if (!call && begun < calls) {
      const request = random() < writeShare ? { f: "write", value: begun } : { f: "read" };
      underWay.set(client, { ...request, key: "k", client, outcome: "unknown", start: now, end: now });
      begun++;
    } else if (call?.outcome === "unknown") {
      if (call.f === "write") held = call.value;
      underWay.set(client, { ...call, outcome: "ok", result: call.f === "read" ? held : undefined });
    } else if (call) {
      history.push(
        random() < unknownShare ? { ...call, outcome: "unknown", result: undefined } : { ...call, end: now },
      );
      underWay.delete(client);
    }
  }
  return history;
}
