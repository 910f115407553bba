import { BoundedRegex } from "../../log/regex/bounded.js";
import { HIDDEN, linesOf, withoutLineEnd } from "./bytes.js";
import type { Mask } from "./model.js";
import type { Read } from "./transcript.js";

/** What becomes of a byte. Where masks overlap, the greater wins, so their order never matters. */
const [KEPT, FIRST_HIDDEN, HIDDEN_TOO, DROPPED] = [0, 1, 2, 3];

export interface Line {
  /** With its line end, and `HIDDEN` for each token that a mask has hidden. */
  readonly text: string;
  /** Where it starts in what was read. */
  readonly offset: number;
}

function masksFor(masks: readonly Mask[], session: string, step: number): Mask[] {
  return masks.filter(
    ({ sessions, steps }) => (sessions?.includes(session) ?? true) && (steps?.includes(step) ?? true),
  );
}

function fatesOf(text: string, masks: readonly Mask[], used: Set<Mask> | undefined): Uint8Array {
  const fates = new Uint8Array(text.length);
  const hide = (mask: Mask, part: string, offset: number): void => {
    for (const { 0: token, index } of BoundedRegex.of(mask.regex).matches(part)) {
      for (let at = 0; at < token.length; at++) {
        const place = offset + index + at;
        fates[place] = Math.max(fates[place] ?? KEPT, at === 0 ? FIRST_HIDDEN : HIDDEN_TOO);
      }
      if (token) used?.add(mask);
    }
  };
  for (const mask of masks) if (mask.kind === "bytes") hide(mask, text, 0);
  let offset = 0;
  for (const whole of linesOf(text)) {
    const line = withoutLineEnd(whole);
    for (const mask of masks) {
      if (mask.kind === "token" && (!mask.lines || BoundedRegex.of(mask.lines).test(line)))
        hide(mask, line, offset);
      else if (mask.kind === "drop" && BoundedRegex.of(mask.regex).test(line)) {
        fates.fill(DROPPED, offset, offset + whole.length);
        used?.add(mask);
      }
    }
    offset += whole.length;
  }
  return fates;
}

/** The lines of a text under these masks. Each mask that hides anything is added to `used`. */
export function maskText(text: string, masks: readonly Mask[], used?: Set<Mask>): Line[] {
  const fates = fatesOf(text, masks, used);
  const lines: Line[] = [];
  let line: { text: string; readonly offset: number } | undefined;
  for (let at = 0; at < text.length; ) {
    const from = at++;
    if (fates[from] !== KEPT && fates[from] !== FIRST_HIDDEN) continue;
    if (!line) {
      line = { text: "", offset: from };
      lines.push(line);
    }
    while (fates[from] === KEPT && fates[at] === KEPT && text[at - 1] !== "\n") at++;
    line.text += fates[from] === KEPT ? text.slice(from, at) : HIDDEN;
    if (fates[from] === KEPT && text[at - 1] === "\n") line = undefined;
  }
  return lines;
}

export function maskRead(
  { name, masks }: { readonly name: string; readonly masks: readonly Mask[] },
  read: Read,
  used?: Set<Mask>,
): Line[] {
  return maskText(read.text, masksFor(masks, name, read.step), used);
}
