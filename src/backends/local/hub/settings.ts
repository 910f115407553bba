import type { UdpSender } from "../../../log/syslog/udp-listener.js";

export interface HubSettings {
  readonly runId: string;
  /** The folder to make, and the identity of the controller that it is for. */
  readonly home: string;
  readonly owner: string;
  readonly namespaces: boolean;
  /** Whether the hub's user namespace has all of the machine's users, as only root can arrange. */
  readonly hasAllUsers: boolean;
  readonly hasDevLog: boolean;
  /** The controller's own ids, which the hub cannot see from inside its user namespace. */
  readonly uid: number;
  readonly gid: number;
}

export type HubEvent =
  | { readonly type: "exit"; readonly node: string; readonly status: number }
  | { readonly type: "udp"; readonly sender: UdpSender }
  | { readonly type: "trouble"; readonly message: string };
