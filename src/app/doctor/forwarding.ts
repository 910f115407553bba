// Boots a system, and follows each node's log on its way to the controller.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { Check } from "../../backends/check.js";
import { HARNESS_LIMIT_MS } from "../../backends/harness-limits.js";
import { createBackend } from "../../backends/index.js";
import { formatDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Node } from "../../cluster/node.js";
import { Recorder } from "../../journal/recorder.js";
import { createRunFolder } from "../../journal/run-folder.js";
import { Tally } from "../../journal/summary.js";
import { plural, problemLines } from "../../report/wording.js";
import { type Execution, execute } from "../../run/execute.js";
import type { LaunchWrapper } from "../../run/launch-wrapper.js";
import { planRun } from "../../run/plan/plan.js";
import { testSchema } from "../../system/schema/test.js";
import type { System } from "../../system/system.js";

const STREAM_NAMES: Readonly<Record<string, string>> = { file: "its log files", syslog: "syslog" };

/** What has come from the nodes of one cluster. */
class Round {
  readonly checks = new Map<string, Check[]>();
  private readonly counts = new Map<string | undefined, Map<string, number>>();

  constructor(private readonly cluster: Cluster) {
    cluster.store.subscribe(({ node, stream }) => {
      const counts = this.counts.get(node) ?? new Map<string, number>();
      this.counts.set(node, counts.set(stream, (counts.get(stream) ?? 0) + 1));
    });
  }

  async visit(): Promise<void> {
    for (const node of this.cluster.nodes)
      this.checks.set(node.name, [await this.sound(node), ...(await this.missingFiles(node))]);
  }

  /** For the nodes that were never visited, as the cluster did not boot. */
  unvisitedChecks(): Check[] {
    const unvisited = this.cluster.nodes.filter(({ name, life }) => life > 0 && !this.checks.has(name));
    return unvisited.map(
      (node) => this.silenceOf(node) ?? { state: "ok", subject: node.name, found: this.linesOf(node) },
    );
  }

  private linesOf({ name }: Node): string {
    const counts = [...(this.counts.get(name) ?? [])];
    return counts
      .map(([stream, count]) => `${plural(count, "line")} by ${STREAM_NAMES[stream] ?? stream}`)
      .join(", ");
  }

  private silenceOf({ name }: Node): Check | undefined {
    if (this.counts.has(name)) return undefined;
    const { whyNoDevLog } = this.cluster.backend;
    const syslog = whyNoDevLog ? ` /dev/log is not read, as ${whyNoDevLog}.` : "";
    return {
      ...{ state: "broken", subject: name, found: "it has logged nothing" },
      lost: "its signals, and its Oh Darn lines",
      remedy: `have it log to standard output without a buffer (stdbuf -oL), or name its files under logFiles.${syslog}`,
    };
  }

  private async sound(node: Node): Promise<Check> {
    const startedAt = performance.now();
    try {
      await node.flush();
    } catch (error) {
      return {
        ...{ state: "broken", subject: node.name, found: messageOf(error), lost: "every verdict" },
        remedy: "have its syslog daemon forward all lines to {syslog} over TCP, with no rate limit",
      };
    }
    const trip = `a marker came back on each stream in ${formatDuration(Math.ceil(performance.now() - startedAt))}`;
    return (
      this.silenceOf(node) ?? { state: "ok", subject: node.name, found: `${this.linesOf(node)}; ${trip}` }
    );
  }

  private async missingFiles(node: Node): Promise<Check[]> {
    const checks: Check[] = [];
    for (const path of node.logFiles)
      if ((await node.exec(`test -f ${quote(path)}`, HARNESS_LIMIT_MS)).status !== 0)
        checks.push({
          ...{
            state: "missing",
            subject: node.name,
            found: `its log file ${posix.basename(path)} does not exist`,
          },
          lost: "the lines that the node writes there, if it writes them elsewhere",
          remedy: "correct the path under logFiles; a relative one is in {dir}",
        });
    return checks;
  }
}

type Examined = Pick<Execution, "system" | "options" | "signal" | "guard">;

/** It is an ordinary run of one test, which injects no fault, in a folder that is removed again. */
export async function examineForwarding({ system, options, ...caller }: Examined): Promise<Check[]> {
  let round: Round | undefined;
  class Listener implements LaunchWrapper {
    constructor(_: System, cluster: Cluster) {
      round = new Round(cluster);
    }
    async prelude(): Promise<string> {
      return "";
    }
  }
  const visit = {
    ...testSchema(system).parse({ name: "doctor", run: async () => round?.visit() }),
    steps: [],
  };
  // Audits and clients would judge the system, which is for a run to do.
  const bare: System = { ...system, tests: [visit], audits: [], chosenWorkloads: [] };
  const [backend, tally, notes] = [
    await createBackend(system.backend, system),
    new Tally(),
    new Set<string>(),
  ];
  const folder = mkdtempSync(join(tmpdir(), "monkey-doctor-"));
  try {
    const recorder = new Recorder(createRunFolder(folder, system.name), tally, options.logBudget, [
      (event) => event.type === "note" && event.text.includes("UDP") && notes.add(event.text),
    ]);
    await execute({
      ...{ ...caller, system: bare, backend, options, recorder },
      plan: planRun(bare, backend.lacks, { ...options, once: true }),
      wrappersFor: () => [Listener],
      writeReports: async () => {},
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  const troubles = tally.problems.of("failure", "harness").map(
    (problem): Check => ({
      ...{ state: "broken", subject: system.name, found: problemLines(problem).join("\n") },
      lost: "every run of this system, which would end the same way",
    }),
  );
  const udp = [...notes].map(
    (found): Check => ({
      state: "missing",
      subject: "syslog",
      found,
      lost: "the lines that are sent by UDP",
    }),
  );
  return [...(round?.checks.values() ?? []), round?.unvisitedChecks() ?? [], udp, troubles].flat();
}
