import { defineTest } from "fuzzy-monkey";
import { withRemote } from "./_remote.js";

export default defineTest({
  name: "remote-start",
  summary: "Connect the cluster to a remote node, run a resource there, and disconnect it.",
  tags: ["pacemaker", "remote"],
  weight: 5,
  when: ({ cluster }) => cluster.hasQuorum,
  run: (context) => withRemote(context, async () => {}),
});
