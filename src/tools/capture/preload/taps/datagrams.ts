import { isIPv6 } from "node:net";
import { bytesOf, textOrBytes } from "../../bytes.js";
import { binding, type Fn, type Native } from "../internals.js";
import { methodsOf } from "../patch.js";
import { checked } from "../player.js";
import type { Tape } from "../tape.js";
import { HandleClass } from "./handle-class.js";
import { statusName, statusNumber } from "./statuses.js";

const PENDING = "pending";

export function tapDatagrams(tape: Tape): void {
  const { prototype } = binding<{ UDP: Native }>("udp_wrap").UDP;
  const handles = new HandleClass(tape, prototype, "udp");
  handles.tap(["recvStart"], (name) => (link, real, handle) => {
    const onmessage = handle.onmessage as Fn;
    link.inputs.message ??= (data: unknown, address: unknown, port: unknown) => {
      const bytes = checked(tape, () => bytesOf(data));
      const family = isIPv6(String(address)) ? "IPv6" : "IPv4";
      onmessage.call(handle, bytes.length, handle, bytes, { address, family, port });
    };
    link.inputs.error ??= (error: unknown) => onmessage.call(handle, statusNumber(tape, error), handle);
    handle.onmessage = (
      count: number,
      _handle: object,
      bytes: Buffer,
      from: { address: string; port: number },
    ) => {
      if (count < 0) tape.arrive(link.source, "error", [statusName(count)]);
      else
        tape.arrive(
          link.source,
          "message",
          [textOrBytes(bytes), from.address, from.port],
          [bytes, from.address, from.port],
        );
    };
    return handles.quietStatus(link, name, () => real.call(handle));
  });
  handles.tap(
    ["recvStop"],
    (name) => (link, real, handle) => handles.quietStatus(link, name, () => real.call(handle)),
  );
  // The arguments are a request, the buffers, their number, a port and an address unless it is connected, and
  // whether there is a callback. A datagram that went at once is answered with its length plus one.
  handles.tap(["send", "send6"], () => (link, real, handle, args) => {
    const request = args[0] as { oncomplete?: Fn };
    const { oncomplete } = request;
    const bytes = Buffer.concat(args[1] as Buffer[]);
    request.oncomplete = (status) => tape.arrive(link.source, "sent", [statusName(status)]);
    tape.announce(`${link.name}.send`, [textOrBytes(bytes), ...args.slice(3, -1).reverse()]);
    const outcome = tape.remark(link.name, "sending", () => {
      const answer = real.apply(handle, args) as number;
      return answer > 0 ? undefined : (statusName(answer) ?? PENDING);
    });
    if (outcome !== PENDING) return statusNumber(tape, outcome) || bytes.length + 1;
    if (oncomplete)
      link.await("sent", (ending) => oncomplete.call(request, statusNumber(tape, ending), bytes.length));
    return 0;
  });
  handles.tapTheRest(methodsOf(prototype));
}
