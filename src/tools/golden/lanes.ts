import { allFinished } from "../../base/deadline.js";

/** Does the work for each item, in so many lanes side by side. The results are in the items' order. */
export async function inLanes<T, R>(
  items: readonly T[],
  lanes: number,
  work: (item: T, lane: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  await allFinished(
    Array.from({ length: Math.min(lanes, items.length) }, async (_, lane) => {
      for (const [at, item] of queue) results[at] = await work(item, lane);
    }),
  );
  return results;
}
