// Sockets are caught at their native handles, so that `net`, `dgram`, `http` and `fetch` run unchanged above.
// A playback has real handles too, which hold no socket since nothing ever binds or connects them.
import { AsyncResource } from "node:async_hooks";
import type { Fn } from "../internals.js";
import { Player } from "../player.js";
import { Source, type Tape } from "../tape.js";

/** One handle of the program's. Its inputs are added by whoever first expects them. */
export class Link {
  readonly source: Source;
  readonly inputs: Record<string, (...args: never[]) => void> = {};
  bytesRead = 0;
  bytesWritten = 0;
  userBuffer: Uint8Array | undefined;
  private readonly waiting = new Map<string, Fn[]>();

  constructor(
    private readonly tape: Tape,
    readonly name: string,
  ) {
    this.source = tape.open(new Source(name, this.inputs));
  }

  /** A request that is under way. Those of one kind end in the order of their making. */
  await(input: string, then: Fn): void {
    const scope = new AsyncResource("FuzzyMonkeyRequest");
    const queue = this.waiting.get(input) ?? [];
    this.waiting.set(input, queue);
    queue.push((...args) => scope.runInAsyncScope(then, undefined, ...args));
    this.inputs[input] ??= (...args) => {
      const { tape } = this;
      if (queue.length === 0 && tape instanceof Player)
        tape.script.reject(`${this.name}.${input}`, [], "the program does not wait for that");
      queue.shift()?.(...args);
    };
  }
}

const LINK = Symbol("link");
type Handle = { [LINK]?: Link | null };
const counts = new Map<string, number>();

export function nextName(kind: string): string {
  counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return `${kind}${counts.get(kind)}`;
}

export function nameHandle(tape: Tape, handle: object, name: string): Link {
  const link = new Link(tape, name);
  (handle as Handle)[LINK] = link;
  return link;
}

export function knownLink(handle: unknown): Link | undefined {
  return (handle as Handle | undefined)?.[LINK] ?? undefined;
}

/** Nothing, for a handle that was first used outside the tape. */
export function linkOf(tape: Tape, handle: unknown, kind: string): Link | undefined {
  const known = (handle as Handle)[LINK];
  if (known !== undefined) return known ?? undefined;
  if (!tape.isOutside) return nameHandle(tape, handle as object, nextName(kind));
  (handle as Handle)[LINK] = null;
  return undefined;
}
