import { defineTest } from "fuzzy-monkey";
import { admin, result, stateFile } from "./_admin.js";
import { withRemote } from "./_remote.js";

export default defineTest({
  name: "remote-resource-failure",
  summary: "Make a resource on a remote node fail; it is recovered there.",
  tags: ["pacemaker", "remote"],
  weight: 5,
  when: ({ cluster }) => cluster.hasQuorum,
  run: (context) =>
    withRemote(context, (remote) =>
      context.log.expect([result("stop", "guest", remote), result("start", "guest", remote)], () =>
        admin(remote, "rm", stateFile("guest")),
      ),
    ),
});
