import { race, TIMED_OUT } from "../../base/deadline.js";
import type { Node } from "../../cluster/node.js";
import type { Workload } from "../../system/schema/workload.js";
import type { ObservedParts } from "../observe/observations.js";
import { type Client, connect } from "./connection.js";

/** Loading a library and dialling may take longer than a call. */
const CONNECT_MS = 5000;

/** One client's connection, which is made again when it is needed. */
export class Session {
  /** How many connections it has made. */
  number = 0;
  /** Set once an answer may come late, which must not be taken for that of the next call. */
  isSpoilt = false;
  private open: { readonly client: Client; readonly node: Node; readonly life: number } | undefined;
  private hangUp = new AbortController();

  constructor(
    private readonly parts: ObservedParts,
    private readonly workload: Workload,
  ) {}

  get isOpen(): boolean {
    return this.open !== undefined;
  }

  /** The client that is connected to the present life of this node, if there is one. */
  current(node: Node): Client | undefined {
    const { open } = this;
    if (open && (this.isSpoilt || open.node !== node || open.life !== node.life || node.state === "down"))
      this.close();
    return this.open?.client;
  }

  async connect(node: Node, stop: AbortSignal): Promise<Client> {
    const { parts, workload } = this;
    const { life } = node;
    try {
      const connecting = connect(parts, workload, node, this.hangUp.signal);
      const client = await race(connecting, CONNECT_MS + workload.timeoutMs, stop);
      if (client === TIMED_OUT) throw new Error("it took too long to connect");
      this.open = { client, node, life };
      this.number++;
      return client;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.hangUp.abort();
    [this.open, this.isSpoilt, this.hangUp] = [undefined, false, new AbortController()];
  }
}
