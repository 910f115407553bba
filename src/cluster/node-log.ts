import type { Life, Machine, NextMarker } from "../backends/backend.js";
import { HARNESS_LIMIT_MS } from "../backends/harness-limits.js";
import { race, TIMED_OUT } from "../base/deadline.js";
import { formatDuration } from "../base/duration.js";
import { HarnessError } from "../base/errors.js";
import type { LogIntake } from "./log-intake.js";

/** Makes sure, with markers, that what one node has written has reached the log. */
export class NodeLog {
  constructor(
    private readonly node: string,
    private readonly machine: Machine,
    private readonly intake: LogIntake,
  ) {}

  /** `ownSyslog` adds the stream of the node's own syslog daemon. */
  async flush(life: Life, ownSyslog: boolean, isLast: boolean): Promise<void> {
    await this.sendMarkers((next) =>
      Promise.all([
        life.mark(next, isLast),
        this.machine.mark(next, isLast),
        ownSyslog && this.markOwnSyslog(life, next),
      ]),
    );
    if (isLast) this.intake.finishLines(this.node);
  }

  /** For a life that is over. */
  async readToEnd(): Promise<void> {
    await this.awaitMarker(this.intake.outputEnded(this.node));
    await this.sendMarkers((next) => this.machine.mark(next, true));
  }

  async awaitMarker(arrival: Promise<unknown>): Promise<void> {
    if ((await race(arrival, HARNESS_LIMIT_MS)) !== TIMED_OUT) return;
    const limit = formatDuration(HARNESS_LIMIT_MS);
    throw new HarnessError(`log forwarding from ${this.node} is broken: a marker did not arrive in ${limit}`);
  }

  /** Until the node's own daemon has made its socket, there is no such stream to flush. */
  private async markOwnSyslog(life: Life, next: NextMarker): Promise<void> {
    if ((await life.exec("test -S /dev/log", HARNESS_LIMIT_MS)).status !== 0) return;
    const { status, stderr } = await life.exec(`logger ${next()}`, HARNESS_LIMIT_MS);
    if (status !== 0) throw new HarnessError(`could not write to /dev/log of ${this.node}: ${stderr.trim()}`);
  }

  private async sendMarkers(send: (next: NextMarker) => Promise<unknown>): Promise<void> {
    const arrivals: Promise<void>[] = [];
    const sent = send(() => {
      const marker = this.intake.markers.issue();
      arrivals.push(marker.arrived);
      return marker.text;
    });
    await this.awaitMarker(sent.then(() => Promise.all(arrivals)));
  }
}
