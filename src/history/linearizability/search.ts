// Looks for an order of one key's operations that the model allows and that keeps to real time.
//
// It goes from return to return, depth first, and places an operation only once it must or once that may help the one
// that returns. So a point of the search is a return, a state, and a bit for each operation under way, whatever the
// length of the history.
import { type Automaton, BLIND, type Compiler, ILLEGAL, READ } from "./automata.js";
import { type Schedule, type ScheduledCall, scheduleOf } from "./schedule.js";
import { grown, Visited } from "./visited.js";

export interface Allowance {
  /** On the monotonic clock. */
  readonly deadline: number;
  readonly bytes: number;
}

export type Found =
  | { readonly kind: "order" | "out of time" | "out of memory" }
  /** No order gets past the return of `stuckAt`. */
  | { readonly kind: "none"; readonly stuckAt: ScheduledCall };

// A frame of the stack. From `AT` on it is a point; its two sets of bits follow `STATE`.
const [TRIED, IS_UNSEEN, AT, STATE, PLACED] = [0, 1, 2, 3, 4];
const MOVES_BETWEEN_CHECKS = 1024;

class Search {
  private stack = new Int32Array(1024);
  private readonly visited: Visited;
  /** Where a frame's bits for the operations that never return begin, and its size. */
  private readonly spent: number;
  private readonly size: number;

  constructor(
    private readonly schedule: Schedule,
    private readonly automaton: Automaton,
  ) {
    this.spent = PLACED + Math.ceil(schedule.slotCount / 32);
    this.size = this.spent + Math.ceil(schedule.twins.length / 32);
    this.visited = new Visited(this.spent - AT, this.size - AT);
  }

  run({ deadline, bytes }: Allowance): Found {
    const { size, visited } = this;
    const { returning, steps } = this.schedule;
    this.stack = grown(this.stack, 2 * size);
    this.advance(0);
    let furthest = this.stack[AT] as number;
    for (let frame = 0, moves = 1; furthest < returning; moves++) {
      if (frame + 2 * size > this.stack.length) this.stack = grown(this.stack, frame + 2 * size);
      if (!this.move(frame)) {
        frame -= size;
        if (frame < 0) return { kind: "none", stuckAt: steps[furthest] as ScheduledCall };
      } else if (visited.add(this.stack, frame + size + AT)) {
        frame += size;
        furthest = Math.max(furthest, this.stack[frame + AT] as number);
      }
      if (moves % MOVES_BETWEEN_CHECKS !== 0) continue;
      if (performance.now() > deadline) return { kind: "out of time" };
      // An array that doubles needs its old room too, for a moment.
      if (3 * (visited.bytes + this.stack.byteLength) > bytes) return { kind: "out of memory" };
    }
    return { kind: "order" };
  }

  /** Makes the frame after this one by the next move that has not been tried. Returns whether there was one. */
  private move(frame: number): boolean {
    const { stack, automaton, spent } = this;
    const { firsts, pending, slots, looseCounts, twins, returning, steps } = this.schedule;
    const at = stack[frame + AT] as number;
    const state = stack[frame + STATE] as number;
    const first = firsts[at] as number;
    const underWay = (firsts[at + 1] as number) - first;
    const choices = underWay + (looseCounts[at] as number);
    let tried = stack[frame + TRIED] as number;
    for (; tried < choices; tried++) {
      const isLoose = tried >= underWay;
      const number = isLoose ? returning + tried - underWay : (pending[first + tried] as number);
      const kind = automaton.kinds[number];
      // To overwrite what nobody has seen of a loose operation is to have spent that one for nothing.
      if (kind === READ || (kind === BLIND && stack[frame + IS_UNSEEN] === 1)) continue;
      const bits = isLoose ? spent : PLACED;
      const bit = isLoose ? tried - underWay : (slots[number] as number);
      if (this.has(frame + bits, bit)) continue;
      // Of two loose ones that are the same call, the earlier will do wherever the later would.
      if (isLoose && (twins[bit] as number) >= 0 && !this.has(frame + spent, twins[bit] as number)) continue;
      const next = automaton.step(state, number);
      if (next === ILLEGAL || (isLoose && next === state)) continue;
      stack[frame + TRIED] = tried + 1;
      this.branch(frame, next, bits, bit, isLoose);
      return true;
    }
    if (tried > choices || !(steps[at] as ScheduledCall).isBounded) return false;
    // It may never have taken effect.
    stack[frame + TRIED] = choices + 1;
    this.branch(frame, state, PLACED, slots[at] as number, false);
    return true;
  }

  private branch(frame: number, state: number, bits: number, bit: number, isLoose: boolean): void {
    const { stack, size } = this;
    const next = frame + size;
    for (let word = AT; word < size; word++) stack[next + word] = stack[frame + word] as number;
    stack[next + TRIED] = 0;
    stack[next + STATE] = state;
    this.flip(next + bits, bit);
    stack[next + IS_UNSEEN] = this.advance(next) || !isLoose ? 0 : 1;
  }

  /** Places each read that fits, which can do no harm, and passes the returns that are placed. Returns whether it did. */
  private advance(frame: number): boolean {
    const { stack, automaton } = this;
    const { firsts, pending, slots, returning } = this.schedule;
    const state = stack[frame + STATE] as number;
    let at = stack[frame + AT] as number;
    let hasPlaced = false;
    for (; at < returning; at++) {
      for (let place = firsts[at] as number; place < (firsts[at + 1] as number); place++) {
        const number = pending[place] as number;
        if (automaton.kinds[number] !== READ || this.has(frame + PLACED, slots[number] as number)) continue;
        if (automaton.step(state, number) === ILLEGAL) continue;
        this.flip(frame + PLACED, slots[number] as number);
        hasPlaced = true;
      }
      if (!this.has(frame + PLACED, slots[at] as number)) break;
      this.flip(frame + PLACED, slots[at] as number);
    }
    stack[frame + AT] = at;
    return hasPlaced;
  }

  private has(bits: number, bit: number): boolean {
    return ((this.stack[bits + (bit >> 5)] as number) & (1 << (bit & 31))) !== 0;
  }

  private flip(bits: number, bit: number): void {
    (this.stack[bits + (bit >> 5)] as number) ^= 1 << (bit & 31);
  }
}

/** `steps` are of one key, and none has failed. */
export function searchOrder(steps: readonly ScheduledCall[], compile: Compiler, allowance: Allowance): Found {
  const schedule = scheduleOf(steps, allowance.bytes);
  return schedule ? new Search(schedule, compile(schedule.steps)).run(allowance) : { kind: "out of memory" };
}
