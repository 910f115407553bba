import type { Hub } from "./hub/hub.js";
import type { HubEvent } from "./hub/settings.js";

export type HubMethod = keyof Hub;
export type HubResult<M extends HubMethod> = Awaited<ReturnType<Hub[M]>>;

export interface HubRequest {
  readonly id: number;
  readonly method: HubMethod;
  readonly args: readonly unknown[];
}

/** A result that is a server or a socket travels beside the message, as a handle. */
export type HubMessage =
  | HubEvent
  | { readonly type: "result"; readonly id: number; readonly value?: unknown }
  | { readonly type: "error"; readonly id: number; readonly message: string };
