// DNS, at the binding: `net`, `dgram` and both of the public interfaces come through here.
import { awaitJob, newJob, record, type Style } from "../calls.js";
import { binding, type Fn, type Native } from "../internals.js";
import { methodsOf } from "../patch.js";
import type { Source, Tape } from "../tape.js";
import { statusName, statusNumber } from "./statuses.js";

/** The system's resolver fails with a number of libuv's, and c-ares with a name of its own. */
function query(isOfSystem: boolean): Style {
  return (tape, name, _form, real, self, args) => {
    const request = args[0] as { oncomplete: Fn };
    const { oncomplete } = request;
    let source: Source;
    request.oncomplete = (status, ...results) =>
      tape.post(source, "done", [statusName(status) ?? null, ...results]);
    const answer = tape.call(name, args.slice(1), () => real.apply(self, args) || newJob());
    if (typeof answer !== "string") return answer;
    source = awaitJob(tape, answer, {
      done: (status, ...results) =>
        oncomplete.call(request, isOfSystem ? statusNumber(tape, status) : (status ?? 0), ...results),
    });
    return 0;
  };
}

export function tapNames(tape: Tape): void {
  const cares = binding<{ ChannelWrap: Native }>("cares_wrap");
  const channel = cares.ChannelWrap.prototype;
  record(tape, cares, "dns", ["getaddrinfo", "getnameinfo"], query(true));
  record(
    tape,
    channel,
    "dns",
    methodsOf(channel).filter((name) => /^query|^getHostByAddr$/.test(name)),
    query(false),
  );
  record(tape, channel, "dns", ["getServers"]);
}
