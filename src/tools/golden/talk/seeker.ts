import { BoundedRegex } from "../../../log/regex/bounded.js";
import { withoutLineEnd } from "../bytes.js";
import type { Until } from "../model.js";

const NEWLINE = 0x0a;

/**
 * Says how many of the unread bytes a read takes, or nothing if it must wait for more. It is asked again as they
 * grow, and looks at each only once. With `isFinal` no more are coming, so an unfinished line counts as a line.
 */
export type Seeker = (unread: Buffer, isFinal: boolean) => number | undefined;

function seekSentinel(sentinel: Buffer, exact: boolean): Seeker {
  let searched = 0;
  let isSeen = false;
  return (unread, isFinal) => {
    if (!isSeen) {
      const at = unread.indexOf(sentinel, Math.max(0, searched - sentinel.length + 1));
      isSeen = at >= 0;
      searched = isSeen ? at + sentinel.length - 1 : unread.length;
      if (!isSeen) return undefined;
      if (exact) return searched + 1;
    }
    const end = unread.indexOf(NEWLINE, searched);
    searched = unread.length;
    return end >= 0 ? end + 1 : isFinal ? unread.length : undefined;
  };
}

/** Only whole lines are tried, or `\d+` would end a read at whichever digit had come first. */
function seekLine(regex: RegExp): Seeker {
  let [start, searched] = [0, 0];
  return (unread, isFinal) => {
    while (start < unread.length) {
      const end = unread.indexOf(NEWLINE, searched) + 1;
      searched = end || unread.length;
      if (!end && !isFinal) break;
      if (BoundedRegex.of(regex).test(withoutLineEnd(unread.toString("latin1", start, searched))))
        return searched;
      start = searched;
    }
    return undefined;
  };
}

export function seekerFor(until: Exclude<Until, { kind: "closed" | "quiet" }>): Seeker {
  if (until.kind === "sentinel") return seekSentinel(until.bytes, until.exact);
  if (until.kind === "pattern") return seekLine(until.regex);
  return (unread) => (unread.length >= until.count ? until.count : undefined);
}
