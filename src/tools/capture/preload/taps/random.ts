import crypto from "node:crypto";
import { bytesOf, viewOf } from "../../bytes.js";
import { atOnce, type Form, RESULT_ONLY, record, toCallback } from "../calls.js";
import { words } from "../patch.js";
import { checked } from "../player.js";
import type { Tape } from "../tape.js";

/** The part of a buffer that `randomFill(buffer, offset, size)` fills. */
function rangeOf([target, offset = 0, size]: unknown[]): Buffer {
  const whole = ArrayBuffer.isView(target) ? viewOf(target) : Buffer.from(target as ArrayBuffer);
  const unit = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const from = Number(offset) * unit;
  return whole.subarray(from, size === undefined ? undefined : from + Number(size) * unit);
}

export function tapRandom(tape: Tape): void {
  const filling: Form = {
    shown: ([target, ...range]) => [(target as Partial<ArrayBuffer> | undefined)?.byteLength, ...range],
    pack: (_result, args) => rangeOf(args),
    unpack(bytes, args) {
      checked(tape, () => bytesOf(bytes)).copy(rangeOf(args));
      return args[0];
    },
  };
  record(tape, Math, "Math", ["random"]);
  // Without a callback, these answer at once.
  const drawing = words(
    "randomBytes pseudoRandomBytes randomInt randomUUID randomUUIDv7 generatePrime generatePrimeSync",
  );
  record(tape, crypto, "crypto", drawing, toCallback);
  record(tape, crypto, "crypto", ["randomFill", "randomFillSync"], toCallback, filling);
  const web = Object.getPrototypeOf(crypto.webcrypto);
  record(tape, web, "crypto", ["randomUUID"]);
  record(tape, web, "crypto", ["getRandomValues"], atOnce, filling);
  // OpenSSL draws for these by itself. Their arguments are keys, which stay out of the capture.
  record(tape, crypto, "crypto", ["sign", "publicEncrypt"], toCallback, RESULT_ONLY);
  record(tape, crypto.Sign.prototype, "crypto.Sign", ["sign"], atOnce, RESULT_ONLY);
}
