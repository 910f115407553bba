import type { Automaton } from "./automaton.js";

const LF = 0x0a;
const SKIP_LINE = 0;

/** A stretch of whole lines that is being scanned. */
interface Lane {
  at: number;
  readonly end: number;
  state: number;
  readonly hits: number[];
}

/** Takes one byte the slow way. After a hit, the rest of its line is of no interest. */
function step(automaton: Automaton, bytes: Uint8Array, lane: Lane): void {
  const byte = bytes[lane.at] as number;
  const next = automaton.follow(lane.state, byte) ?? -1;
  if (next < 0) lane.hits.push(lane.at);
  lane.state = next >= 0 ? next : byte === LF ? automaton.start : SKIP_LINE;
  lane.at++;
}

/**
 * Runs four lanes in step, until one needs the slow way or ends. Each look-up has to wait for the one before
 * it in its lane, so a single lane would leave the processor idle most of the time.
 */
function runTogether(
  { table, columns }: Automaton,
  bytes: Uint8Array,
  a: Lane,
  b: Lane,
  c: Lane,
  d: Lane,
  count: number,
): number {
  const [atA, atB, atC, atD] = [a.at, b.at, c.at, d.at];
  let stateA = a.state;
  let stateB = b.state;
  let stateC = c.state;
  let stateD = d.state;
  let done = 0;
  for (; done < count; done++) {
    const nextA = table[(stateA + (columns[bytes[(atA + done) | 0] as number] as number)) | 0] as number;
    const nextB = table[(stateB + (columns[bytes[(atB + done) | 0] as number] as number)) | 0] as number;
    const nextC = table[(stateC + (columns[bytes[(atC + done) | 0] as number] as number)) | 0] as number;
    const nextD = table[(stateD + (columns[bytes[(atD + done) | 0] as number] as number)) | 0] as number;
    if ((nextA | nextB | nextC | nextD) < 0) break;
    stateA = nextA;
    stateB = nextB;
    stateC = nextC;
    stateD = nextD;
  }
  a.state = stateA;
  b.state = stateB;
  c.state = stateC;
  d.state = stateD;
  return done;
}

/**
 * Scans whole lines of ASCII without taking them apart. Returns, in order, one offset in each line that may
 * hold a factor. A byte stands for itself, so other text needs a factor that catches it.
 */
export function sift(automaton: Automaton, bytes: Buffer): number[] {
  let from = 0;
  const lanes = [1, 2, 3, 4].map((quarter): Lane => {
    const end = Math.max(
      from,
      bytes.indexOf(LF, Math.floor((bytes.length * quarter) / 4)) + 1 || bytes.length,
    );
    const lane = { at: from, end, state: automaton.start, hits: [] };
    from = end;
    return lane;
  });
  const [a, b, c, d] = lanes as [Lane, Lane, Lane, Lane];
  for (let left = Math.min(...lanes.map(({ at, end }) => end - at)); left > 0; ) {
    const done = runTogether(automaton, bytes, a, b, c, d, left);
    left -= done + 1;
    for (const lane of lanes) {
      lane.at += done;
      if (left >= 0) step(automaton, bytes, lane);
    }
  }
  for (const lane of lanes) while (lane.at < lane.end) step(automaton, bytes, lane);
  return a.hits.concat(b.hits, c.hits, d.hits);
}
