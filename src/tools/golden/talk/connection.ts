import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Arrival, Read } from "../transcript.js";

/** One client's socket, and all that has come on it. It reads at all times, so the server never has to wait. */
export class Connection {
  /** By the server, in whichever way. */
  isClosed = false;
  private bytes = Buffer.alloc(0);
  private received = 0;
  private taken = 0;
  private arrivals: Arrival[] = [];

  /** `onNews` hears of each piece, by its size, and of the end. */
  constructor(
    readonly client: string,
    private readonly socket: Duplex,
    onNews: (size: number) => void,
  ) {
    // An answer to the server's FIN would leave its port in TIME_WAIT, where the next server may fail to bind it.
    socket.allowHalfOpen = true;
    const closed = (): void => {
      this.isClosed = true;
      onNews(0);
    };
    socket.on("data", (piece: Buffer) => {
      this.append(piece);
      onNews(piece.length);
    });
    socket.on("end", closed).on("error", closed).on("close", closed).resume();
  }

  get unread(): Buffer {
    return this.bytes.subarray(this.taken, this.received);
  }

  /** Resolves once the bytes have left, or cannot. */
  send(bytes: Buffer): Promise<void> {
    return new Promise((resolve) => (this.isClosed ? resolve() : this.socket.write(bytes, () => resolve())));
  }

  /** Notes that a step, of whichever client, is about to send. */
  noteStep(step: number): void {
    this.arrivals.push({ step, offset: this.received });
  }

  take(size = this.unread.length): Pick<Read, "client" | "text" | "arrivals"> {
    const from = this.taken;
    this.taken += size;
    const arrivals = this.arrivals.map(({ step, offset }) => ({ step, offset: offset - from }));
    const current = this.arrivals.findLastIndex(({ offset }) => offset <= this.taken);
    this.arrivals = this.arrivals.slice(Math.max(0, current));
    return { client: this.client, text: this.bytes.toString("latin1", from, this.taken), arrivals };
  }

  /** Hangs up as a client would or, if the server has, leaves no trace of the connection. */
  close(): void {
    const { socket } = this;
    if (this.isClosed && socket instanceof Socket && !socket.destroyed) socket.resetAndDestroy();
    else socket.destroy();
  }

  private append(piece: Buffer): void {
    const size = this.received + piece.length;
    if (size > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * size);
    this.received += piece.copy(this.bytes, this.received);
  }
}
