// Gathers what was found in each step into masks, each held to as few places as it needs to be.
import { Document, isSeq, visit } from "yaml";
import { visible } from "../bytes.js";
import { maskSchema } from "../file/mask-schema.js";
import { maskRead, maskText } from "../masks.js";
import type { Mask, Session } from "../model.js";
import type { Read, Take } from "../transcript.js";
import { type MaskCandidate, readMasks, type WrittenMask } from "./read-masks.js";

const MAX_SEEN_SHOWN = 3;
const MAX_SEEN_BYTES = 40;

/** The valid takes of one session on the reference. */
export interface Sample {
  readonly session: Session;
  readonly takes: readonly Take[];
  /** One with pauses, in which what counts seconds has had time to. */
  readonly slow?: Take;
  /** When they were taken. */
  readonly time: number;
}

export interface Proposal {
  readonly written: WrittenMask & {
    readonly sessions?: readonly string[];
    readonly steps?: readonly number[];
  };
  readonly mask: Mask;
  readonly seen: readonly string[];
}

interface Place {
  readonly session: Session;
  readonly read: Read;
  readonly findings: readonly MaskCandidate[];
}

function placesOf({ session, takes, slow, time }: Sample): Place[] {
  const linesAt = ({ reads }: Take, at: number): string[] => {
    const read = reads[at];
    return read ? maskRead(session, read).map(({ text }) => text) : [];
  };
  return (takes[0]?.reads ?? []).map((read, at) => ({
    session,
    read,
    findings: readMasks(
      takes.map((take) => linesAt(take, at)),
      slow && linesAt(slow, at),
      time,
    ),
  }));
}

function hidesAny(mask: Mask, { text }: Read): boolean {
  const used = new Set<Mask>();
  maskText(text, [mask], used);
  return used.size > 0;
}

export function propose(samples: readonly Sample[]): Proposal[] {
  const places = samples.flatMap(placesOf);
  const groups = new Map<string, { readonly finding: MaskCandidate; readonly at: Set<Place> }>();
  for (const place of places) {
    for (const finding of place.findings) {
      const key = JSON.stringify(finding.mask);
      groups.set(key, { finding, at: (groups.get(key)?.at ?? new Set<Place>()).add(place) });
    }
  }
  return [...groups.values()].flatMap(({ finding: { mask: written, seen, isBare }, at }) => {
    const proposal = (scoped: Proposal["written"]): Proposal => ({
      written: scoped,
      mask: maskSchema.parse(scoped),
      seen,
    });
    const { mask } = proposal(written);
    const isSafe = !isBare && places.every((place) => at.has(place) || !hidesAny(mask, place.read));
    if (isSafe) return proposal(written);
    return [...new Set([...at].map(({ session }) => session))].map((session) => {
      const steps = new Set([...at].flatMap((place) => (place.session === session ? place.read.step : [])));
      return proposal({ ...written, sessions: [session.name], steps: [...steps] });
    });
  });
}

/** The masks as they go into a golden file, each under a comment that says what it hid. */
export function proposalsYaml(proposals: readonly Proposal[]): string {
  const document = new Document({ masks: proposals.map(({ written }) => written) });
  visit(document, {
    Seq(_, list, above) {
      list.flow = above.some(isSeq);
    },
    Scalar(key, scalar) {
      if (key === "value") scalar.type = "QUOTE_SINGLE";
    },
  });
  for (const [at, { seen }] of proposals.entries()) {
    const shown = seen.slice(0, MAX_SEEN_SHOWN).map((token) => visible(token.slice(0, MAX_SEEN_BYTES)));
    const commentBefore = shown.length > 0 ? ` seen: ${shown.join(" | ")}` : " comes and goes";
    Object.assign(document.getIn(["masks", at]) as object, { commentBefore });
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
