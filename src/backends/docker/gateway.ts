import type { Duplex } from "node:stream";
import { HarnessError } from "../../base/errors.js";
import { connectPaused } from "../linux/connect.js";

/** Where the controller is on the run's network, itself or through a relay. No fault cuts a node off from it. */
export interface Gateway {
  readonly ip: string;
  /** For syslog. */
  readonly port: number;
  /** Whether the controller itself listens there, where the engine's syslog driver can reach it too. */
  readonly isDirect: boolean;
  dial(ip: string, port: number, timeoutMs: number): Promise<Duplex>;
}

export function directGateway(ip: string, port: number): Gateway {
  return { ip, port, isDirect: true, dial: async (...to) => (await connectPaused(...to)).resume() };
}

/** A container cannot reach the controller, although the run's network is on the controller's machine. */
export class NoRouteBack extends HarnessError {}
