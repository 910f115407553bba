import type { MachineSpec } from "../backend.js";

export const MAX_PORTS = 10;
const BASE_PORT = 7000;
/** Keeps them below the range for outgoing connections, however many members come and go. */
const MAX_INDEX = 2500;

/** Ports for a node with an address of its own. They still differ by node, so a port can name a node. */
export function ownPorts({ index, portCount }: MachineSpec): number[] {
  return Array.from({ length: portCount }, (_, at) => BASE_PORT + (index % MAX_INDEX) * MAX_PORTS + at);
}
