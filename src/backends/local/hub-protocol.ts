import type { UdpSender } from "../../log/syslog/udp-listener.js";
import type { Hub } from "./hub/hub.js";

export type HubMethod = keyof Hub;
export type HubResult<M extends HubMethod> = Awaited<ReturnType<Hub[M]>>;

export interface HubSettings {
  readonly runId: string;
  /** The folder to make, and the identity of the controller that it is for. */
  readonly home: string;
  readonly owner: string;
  readonly namespaces: boolean;
  readonly hasDevLog: boolean;
  /** The controller's own ids, which the hub cannot see from inside its user namespace. */
  readonly uid: number;
  readonly gid: number;
}

export interface HubRequest {
  readonly id: number;
  readonly method: HubMethod;
  readonly args: readonly unknown[];
}

export type HubEvent =
  | { readonly type: "exit"; readonly node: string; readonly status: number }
  | { readonly type: "udp"; readonly sender: UdpSender }
  | { readonly type: "trouble"; readonly message: string };

/** A result that is a server or a socket travels beside the message, as a handle. */
export type HubMessage =
  | HubEvent
  | { readonly type: "result"; readonly id: number; readonly value?: unknown }
  | { readonly type: "error"; readonly id: number; readonly message: string };
