import { defineTest } from "fuzzy-monkey";
import { startDamaged } from "./_damage.js";

export default defineTest({
  name: "truncate-file",
  summary:
    "Cut the end off one of the files of a node, as a torn write does; it refuses to start, or it agrees with the others.",
  tags: ["data"],
  needs: ["corruption", "rejoin"],
  optIn: true,
  weight: 5,
  when: ({ cluster }) => cluster.down.length === 0 && cluster.canSpare(1),
  run: (context) =>
    startDamaged(context, (bytes) => ({ truncateTo: context.between("length", 0, bytes - 1) })),
});
