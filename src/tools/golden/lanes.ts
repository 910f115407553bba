import pLimit from "p-limit";
import { allFinished } from "../../base/deadline.js";

/** Does the work for each item, in so many lanes side by side. The results are in the items' order. */
export function inLanes<T, R>(
  items: readonly T[],
  lanes: number,
  work: (item: T, lane: number) => Promise<R>,
): Promise<R[]> {
  const [limit, free] = [pLimit(lanes), [...Array(lanes).keys()].reverse()];
  const inFreeLane = (item: T): Promise<R> => {
    const lane = free.pop() ?? 0;
    return work(item, lane).finally(() => free.push(lane));
  };
  return allFinished(items.map((item) => limit(inFreeLane, item)));
}
