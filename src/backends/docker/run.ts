import type { Server } from "node:net";
import type { BackendHost } from "../backend.js";
import type { KnownEngine } from "./engine/traits.js";
import type { Images } from "./images/images.js";

/** What the containers of one run share, on all its engines. */
export interface DockerRun {
  /** Also the name of the run's network. */
  readonly id: string;
  readonly host: BackendHost;
  readonly images: Images;
  readonly labels: Record<string, string>;
  /** Takes every log connection, also those that were relayed. */
  readonly logServer: Server;
  /** Aborts when the backend lets go of the engines. */
  readonly closing: AbortSignal;
}

/** A run on one of its engines. */
export interface Site extends KnownEngine {
  readonly run: DockerRun;
}
