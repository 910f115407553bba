import { defineTest } from "fuzzy-monkey";

export default defineTest({
  name: "ring",
  summary:
    "Partition the nodes into a ring, in which every node can hear a majority but no two hear the same majority.",
  tags: ["network"],
  needs: ["partition"],
  weight: 5,
  when: ({ cluster }) => cluster.down.length === 0 && cluster.up.length >= 3,
  async run({ network, shuffle, hold }) {
    const ring = shuffle("ring");
    const reach = Math.ceil(Math.floor(ring.length / 2) / 2);
    const isFar = (a: number, b: number): boolean => b - a > reach && a + ring.length - b > reach;
    const pairs = ring.flatMap((a, i) => ring.flatMap((b, j) => (isFar(i, j) ? [[a, b] as const] : [])));
    if (pairs.length > 0) await network.sever(pairs);
    // Three nodes are all neighbours, so their ring can only be one that runs one way.
    for (const [at, node] of pairs.length > 0 ? [] : ring.entries())
      await network.impair({ from: [node], to: [ring.at(at - 1) ?? node], oneWay: true, loss: 1 });
    await hold();
  },
});
