import type Docker from "dockerode";
import type { LogEndpoint } from "../backend.js";
import type { Images } from "./images.js";
import type { WireContainer } from "./wire-container.js";

/** What the containers of one run share. */
export interface DockerRun {
  /** Also the name of the run's network. */
  readonly id: string;
  readonly docker: Docker;
  readonly images: Images;
  readonly labels: Record<string, string>;
  readonly log: LogEndpoint;
  wire(): Promise<WireContainer>;
  /** Aborts when the backend lets go of the engine. */
  readonly closing: AbortSignal;
}
