// What a golden file loads into.
import type { Image } from "../../backends/backend.js";

export const SIDES = ["reference", "candidate"] as const;
export type SideName = (typeof SIDES)[number];

/** Where a read ends. All but `quiet` are places in the stream, however it was split on its way. */
export type Until =
  /** After the line that holds the sentinel or, if `exact`, just after the sentinel. */
  | { readonly kind: "sentinel"; readonly bytes: Buffer; readonly exact: boolean }
  | { readonly kind: "pattern"; readonly regex: RegExp }
  | { readonly kind: "count"; readonly count: number }
  | { readonly kind: "closed" }
  | { readonly kind: "quiet"; readonly quietMs: number };

/** What one client does, in the order of these keys. */
export interface SessionStep {
  readonly name?: string;
  readonly client: string;
  readonly connect: boolean;
  readonly waitMs?: number;
  readonly send?: Buffer;
  readonly until?: Until;
  readonly idleMs?: number;
  readonly drain?: { readonly quietMs?: number };
  readonly close: boolean;
}

/** Whether it does more than wait. */
export function usesClient(
  step: Partial<Record<"connect" | "send" | "until" | "drain" | "close", unknown>>,
): boolean {
  return step.send !== undefined || [step.connect, step.until, step.drain, step.close].some(Boolean);
}

export interface Client {
  /** Empty for the one client of a session that names none. */
  readonly name: string;
  /** Its first step connects it. Any other is connected before the session's first step. */
  readonly isLate: boolean;
  readonly preamble: readonly SessionStep[];
}

export interface Mask {
  /** As it is named in reports. */
  readonly label: string;
  /** `token` hides each match within a line, `drop` the lines that match, `bytes` each match in all that a step read. */
  readonly kind: "token" | "drop" | "bytes";
  readonly regex: RegExp;
  readonly lines?: RegExp;
  readonly sessions?: readonly string[];
  readonly steps?: readonly number[];
}

export interface Timing {
  readonly bootMs: number;
  readonly idleMs: number;
  readonly timeoutMs: number;
  readonly maxBytes: number;
  /** The defaults of these two depend on whether the server can be seen to rest. */
  readonly quietMs?: number;
  readonly barrierMs?: number;
}

/** How one side is started for one session. The command and the configuration still hold placeholders. */
export interface Boot {
  /** Without one, the image's own command runs. */
  readonly start?: string;
  readonly args: string;
  readonly image?: Image;
  readonly env: Readonly<Record<string, string>>;
  readonly fixedPort?: number;
  readonly config?: Config;
  readonly configPath?: string;
}

export interface Config {
  readonly fileName: string;
  /** A character for each byte. */
  readonly content: string;
}

export interface Session {
  readonly name: string;
  readonly clients: readonly Client[];
  readonly steps: readonly SessionStep[];
  readonly masks: readonly Mask[];
  readonly sanity: readonly RegExp[];
  /** The status with which the server must end by itself. */
  readonly exits?: number;
  readonly timing: Timing;
  readonly boots: Readonly<Partial<Record<SideName, Boot>>>;
  /** Whether it starts the server in a way of its own. */
  readonly hasOwnBoot: boolean;
  /** Changes with all that the session itself does to the reference, so a recording can be seen to be stale. */
  readonly digest: string;
}

export interface Suite {
  readonly name: string;
  /** As it is named in errors. */
  readonly file: string;
  readonly here: string;
  readonly recording: string;
  readonly sessions: readonly Session[];
}
