// From transcripts to a verdict. Nothing here touches a server.
import { BoundedRegex } from "../../log/regex/bounded.js";
import { HIDDEN, linesOf, showRegex, visible } from "./bytes.js";
import { commonStart, showDiff } from "./diff.js";
import { maskRead } from "./masks.js";
import type { Mask, Session } from "./model.js";
import { describeStep, PREAMBLE, type Read, type Take } from "./transcript.js";

const CLOSED = "\u0101";
const MAX_READS_SHOWN = 10;
const LAST_LINES_SHOWN = 8;
const LAST_LINE_BYTES = 200;

export interface Judgement {
  /** `invalid`: the session proves nothing. `error`: the harness could not run it. */
  readonly verdict: "pass" | "fail" | "invalid" | "error";
  readonly message?: string;
  /** The diff or other evidence, safe to print. */
  readonly details: readonly string[];
}

/** A read as it is compared: its masked lines, and one more if the server hung up. */
export function comparable(session: Pick<Session, "name" | "masks">, read: Read, used?: Set<Mask>): string[] {
  return [...maskRead(session, read, used).map(({ text }) => text), ...(read.closed ? [CLOSED] : [])];
}

function diffOf(old: readonly string[], now: readonly string[]): string[] {
  return showDiff(old, now).map((row) => row.replace(visible(CLOSED), "«connection closed»"));
}

function section(heading: string, lines: readonly string[] = []): string[] {
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : [];
}

/** Why the reference's take proves nothing, or nothing if a candidate can be held to it. */
export function judgeReference(session: Session, take: Take, used?: Set<Mask>): Judgement | undefined {
  const whole = take.reads.map(({ text }) => text).join("");
  const invalid = (message: string): Judgement => {
    const last = linesOf(whole).slice(-LAST_LINES_SHOWN);
    const sent = last.map((line) => visible(line.slice(0, LAST_LINE_BYTES)));
    const details = [
      ...section("the last that it sent:", sent),
      ...section("its own output:", take.trouble ? take.output : []),
    ];
    return { verdict: "invalid", message, details };
  };
  if (take.trouble) return invalid(`the reference ${take.trouble}`);
  const masked = take.reads.flatMap((read) => maskRead(session, read, used).map(({ text }) => text)).join("");
  if (whole === "") return invalid("the reference said nothing, so there is nothing to compare");
  if (masked !== whole && masked.replaceAll(HIDDEN, "").trim() === "")
    return invalid("the masks hide all that the reference said, so there is nothing to compare");
  const unmet = session.sanity.find((regex) => !BoundedRegex.of(regex).test(whole));
  return unmet && invalid(`the sanity check ${showRegex(unmet)} does not match the reference's transcript`);
}

/** The step whose sending came last before the first line that differs. */
function stepAt(session: Session, reads: readonly Read[], line: number): number | undefined {
  for (const read of reads) {
    const offset = maskRead(session, read)[line]?.offset;
    const step =
      offset === undefined ? undefined : read.arrivals?.findLast((one) => one.offset <= offset)?.step;
    if (step !== undefined) return step;
  }
  return undefined;
}

/** Holds a take to the reference's, which must be valid. `who` is whose it is. */
export function judgeCandidate(
  session: Session,
  reference: Take,
  take: Take,
  { who = "the candidate", used }: { readonly who?: string; readonly used?: Set<Mask> } = {},
): Judgement {
  const differences = take.reads.flatMap((read, at) => {
    const expected = read.step === PREAMBLE ? undefined : reference.reads[at];
    const [old, now] = [expected ? comparable(session, expected) : [], comparable(session, read, used)];
    const same = commonStart(old, now);
    if (same === old.length && same === now.length) return [];
    const step = stepAt(session, expected ? [read, expected] : [read], same) ?? read.step;
    return { read, old, now, step };
  });
  const [first] = differences;
  const isWhole = take.reads.length === reference.reads.length;
  if (!first && !take.trouble && isWhole) return { verdict: "pass", details: [] };
  const details = differences.slice(0, MAX_READS_SHOWN).flatMap(({ read, old, now, step }) => {
    const reader =
      read.client && session.steps[step - 1]?.client !== read.client ? `, as ${read.client} read it` : "";
    return [`@@ from ${describeStep(session, step)}${reader}`, ...diffOf(old, now)];
  });
  if (differences.length > MAX_READS_SHOWN)
    details.push(`and ${differences.length - MAX_READS_SHOWN} more steps differ`);
  const differs = first
    ? `differs from the reference at ${describeStep(session, first.step)}`
    : "read less than the reference";
  // A difference before the step that went wrong is likely to be its cause.
  const isCause = first && first.read !== take.reads.at(-1);
  const what = !take.trouble ? differs : isCause ? `${differs}, and then ${take.trouble}` : take.trouble;
  return {
    verdict: "fail",
    message: `${who} ${what}`,
    details: [
      ...(first ? ["--- the reference", `+++ ${who}`, ...details] : []),
      ...section("its own output:", take.trouble ? take.output : []),
    ],
  };
}
