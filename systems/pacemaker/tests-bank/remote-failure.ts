import { defineTest, pattern } from "fuzzy-monkey";
import { result } from "./_admin.js";
import { withRemote } from "./_remote.js";

export default defineTest({
  name: "remote-failure",
  summary: "Kill a remote node; the cluster fences it, and takes it back once it has started again.",
  tags: ["pacemaker", "remote"],
  weight: 5,
  when: ({ cluster }) => cluster.hasQuorum,
  run: (context) =>
    withRemote(context, async (remote) => {
      const { log, signals } = context;
      await log.expect(pattern`Peer ${remote} was terminated \(off\) .*: OK`, () => remote.kill());
      await log.expect([signals.ready(remote), result("start", "guest", remote)], () => remote.start());
    }),
});
