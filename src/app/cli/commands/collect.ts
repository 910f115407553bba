import { once } from "node:events";
import { UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { type Command, valueFlag } from "../command.js";
import { catchInterruption } from "../interruption.js";
import { note, portOf, TOKEN_FLAG, tokenOf } from "../network-flags.js";
import { STATUS } from "../status.js";

export const collectCommand: Command = {
  usage: "collect",
  summary: "Receive the feedback reports that instrumented programs upload",
  positionals: {},
  flags: {
    reports: valueFlag("the folder to keep them in"),
    port: valueFlag("the TCP port to listen on; 0 takes a free one"),
    host: valueFlag("the address to listen on; by default loopback. Any other needs a token"),
    ...TOKEN_FLAG,
  },
  examples: [["collect --reports reports --port 7070", "for instrument --upload http://localhost:7070"]],
  async run(args) {
    const { reports, host } = args as { reports?: string; host?: string };
    if (!reports) throw new UsageError("collect needs a folder: collect --reports DIR --port P");
    const address = { host, port: portOf(args), token: tokenOf(args) };
    const { checkAddress, collect } = await import("../../../tools/instrument/collect/server.js");
    const { ReportStore } = await import("../../../tools/instrument/report-store.js");
    checkAddress(address);
    const interruption = catchInterruption();
    const collector = await collect(new ReportStore(reports), address, (text) => note(printable(text)));
    process.stderr.write(`listening on ${collector.address}\n`);
    if (!interruption.signal.aborted) await once(interruption.signal, "abort");
    await collector.close();
    return interruption.status() ?? STATUS.pass;
  },
};
