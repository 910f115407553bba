import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { endsWith, startMonkey, storyOf, until } from "../support/monkey.js";
import { OBEDIENT, TELL, TURN, testFile, toy } from "../support/toy.js";

/** Waits for good, after an Oh Darn such as a peer would log about the mishap. */
const WAIT =
  'await tell(n, "echo ERROR: my peer is gone"); await log.expect("never", () => cluster.all[2].kill(), { timeout: "1h" });';

/** Starts a run of two tests, of which the first is `body`, and returns once that has killed a node. */
export async function startTwoTests({ keys, body = WAIT, ...options }) {
  const files = testFile(`${TELL} ${TURN} if (turn === 1) { ${body} }`);
  const cwd = toy({ start: `echo "logs go to {syslog}"; ${OBEDIENT}`, ...keys }, files);
  const run = startMonkey(["run", "--sequence", "mine", "--iterations", "2"], { cwd, ...options });
  await until(
    () =>
      run.journal.some(
        ({ node, state }, at) =>
          node === "n3" &&
          state === "down" &&
          run.journal.slice(0, at).some(({ action }) => action === "kill"),
      ),
    "the kill",
  );
  return run;
}

/** The mishap is named, is no failure and no pass, and the next test runs on a new cluster. */
export async function recovers(run, name) {
  await endsWith(3, run);
  assert.deepEqual(
    storyOf(run),
    ["boot pass", "mine error", "rebuild pass", "mine pass", "shutdown pass"],
    run.output,
  );
  assert.match(run.iterations[0].errors[0].message, name);
  assert.deepEqual([run.summary.failed, run.summary.errors, run.summary.passed], [0, 1, 1]);
}

/** Aborts the connections to the run's log port: those with this end (`dst` or `src`) at that port. */
export function resetLogConnections(run, through, end) {
  const [, address] = /logs go to (\S+)/.exec(run.file("cluster.log"));
  execFileSync(through[0], [
    ...through.slice(1),
    "ss",
    "--kill",
    "--tcp",
    "state",
    "established",
    end,
    address,
  ]);
}
