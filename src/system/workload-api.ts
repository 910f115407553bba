// What a workload is written with. docs/workloads.md is the reference.
import type { Duplex } from "node:stream";
import type { Dice, Request } from "../history/generators.js";
import type { Model } from "../history/operation.js";
import type { Command, Duration } from "./spec.js";
import type { Node } from "./test-api.js";

export type ClientNode = Pick<Node, "name" | "role" | "ip" | "port" | "ports">;

export interface ClientContext {
  /** The node that the client is tied to. It reaches what that node reaches. */
  readonly node: ClientNode;
  readonly nodes: readonly ClientNode[];
  readonly settings: Readonly<Record<string, string>>;
  /** Aborts when the client is given up. All that it has dialled or forwarded is closed then. */
  readonly abortSignal: AbortSignal;
  /** Connects to a port of a node: by default, to the first of its own. */
  dial(port?: number, to?: ClientNode): Promise<Duplex>;
  /** An address on loopback that leads there, for a library that makes its own connections. */
  forward(port?: number, to?: ClientNode): Promise<{ readonly host: string; readonly port: number }>;
  /** Ends a call that surely took no effect. Any other error leaves its outcome unknown. */
  refuse(reason: string): never;
}

type Calls<Value, Result = unknown> = (key: string, value: Value) => Result | Promise<Result>;
type Reads = (key: string) => unknown;

interface Clients {
  register: { read: Reads; write: Calls<number>; cas?: Calls<readonly [from: number, to: number], boolean> };
  kv: { get: Reads; put: Calls<string>; append?: Calls<string> };
  set: { read: Reads; add: Calls<number> };
  counter: { read: Reads; add: Calls<number> };
}

/** Is called again after each call whose outcome is unknown, and after each start of the node. */
export type Connect<Client> = (context: ClientContext) => Client | Promise<Client>;

interface WorkloadBasics {
  readonly name: string;
  readonly summary?: string;
  /** The roles whose nodes get clients, and how many each gets. */
  readonly roles?: readonly string[];
  readonly clients?: number;
  /** About how many calls all clients together make in a second. */
  readonly rate?: number;
  /** After so long, a call's outcome is unknown. */
  readonly timeout?: Duration;
  /** Whether keys that were retired are read again later. By default they are, if the workload has a type. */
  readonly reread?: boolean;
  /** What one check may take. */
  readonly budget?: { readonly time?: Duration; readonly memory?: string };
}

export type WorkloadSpec<State = unknown> = WorkloadBasics &
  (
    | {
        [Type in keyof Clients]: { readonly type: Type; readonly model?: Model<State> } & (
          | { readonly client: Connect<Clients[Type]> }
          | { readonly commands: { readonly [F in keyof Clients[Type]]: Command } }
        );
      }[keyof Clients]
    | {
        readonly type?: undefined;
        readonly model: Model<State>;
        readonly generate: (dice: Dice) => Request;
        readonly client: Connect<Readonly<Record<string, Calls<never>>>>;
      }
  );

export function defineWorkload<State>(workload: WorkloadSpec<State>): WorkloadSpec<State> {
  return workload;
}
