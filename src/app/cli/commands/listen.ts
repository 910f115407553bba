import { deferred } from "../../../base/deadline.js";
import { codeOf } from "../../../base/errors.js";
import { wholeNumber } from "../../../base/schema/values.js";
import { LineWriter, writeFully } from "../../../log/line-writer.js";
import type { LogRecord } from "../../../log/record.js";
import { LogStore } from "../../../log/store.js";
import { type Command, valueFlag } from "../command.js";
import { valueOfFlag } from "../flag-values.js";
import { catchInterruption } from "../interruption.js";
import { listenOn, PORT_FLAGS } from "../network-flags.js";
import { STATUS } from "../status.js";

function jsonOf({ time, node, app, severity, raw, cut }: LogRecord): string {
  const fields = {
    time: new Date(time).toISOString(),
    host: node,
    app: app ?? null,
    severity,
    message: raw,
  };
  // JSON leaves these controls as they are, and a terminal would act on them.
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(cut ? { ...fields, truncated: true } : fields).replace(
    /[\x7f-\x9f\u2028\u2029]/g,
    escaped,
  );
}

export const listenCommand: Command = {
  usage: "listen",
  summary: "Print syslog records as they arrive over TCP",
  positionals: {},
  flags: {
    ...PORT_FLAGS,
    json: { type: "boolean", describe: "print a line of JSON for each" },
    count: valueFlag("exit after this many records"),
  },
  examples: [["listen --port 5514", "check a node's forwarding"]],
  async run(args) {
    const count = valueOfFlag(args, "count", wholeNumber(1, Number.MAX_SAFE_INTEGER));
    const interruption = catchInterruption();
    const done = deferred();
    const store = new LogStore(done.reject);
    // A reader that has had enough, as `head` does, ends the job.
    const stop = (error: unknown): void => (codeOf(error) === "EPIPE" ? done.resolve() : done.reject(error));
    const output = new LineWriter((bytes) => writeFully(process.stdout.fd, bytes, stop));
    store.subscribe((record) => {
      if (count !== undefined && record.seq > count) return;
      if (args.json) output.line(jsonOf(record));
      else output.record(record);
      if (record.seq === count) done.resolve();
    });
    interruption.signal.addEventListener("abort", () => done.resolve());
    const listener = await listenOn(store, args);
    await done.promise.finally(() => listener.close());
    output.flush();
    return interruption.status() ?? STATUS.pass;
  },
};
