import { defineTest } from "fuzzy-monkey";
import { admin, result, stateFile } from "./_admin.js";
import { withRemote } from "./_remote.js";

export default defineTest({
  name: "remote-move",
  summary: "Move a remote node's connection to another node; the resource on it runs on untouched.",
  tags: ["pacemaker", "remote"],
  weight: 5,
  when: ({ cluster }) => cluster.hasQuorum,
  run: (context) =>
    withRemote(context, async (remote, operator) => {
      const stamp = (): Promise<string> => admin(remote, "stat", "-c", "%i %y", stateFile("guest"));
      const before = await stamp();
      await context.log.expect(result("migrate_from", remote.name), () =>
        admin(operator, "crm_resource", "--resource", remote.name, "--move"),
      );
      context.audit({
        name: "the guest was not restarted",
        roles: ["remote"],
        run: async () => (await stamp()) === before,
        expect: "all",
      });
    }),
});
